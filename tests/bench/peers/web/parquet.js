// One request a lookup: the footer's statistics name the row group, and only the rows to show are decoded.

import { asyncBufferFromUrl, parquetMetadataAsync, parquetRead } from "hyparquet";
import { decompressZstd } from "hyparquet-compressors";
import { keyOf, mount, PAGE, parameters } from "./page.js";

const compressors = { ZSTD: (input) => decompressZstd(input) };
const opened = open();

async function open() {
  const byteLength = Number(parameters.get("size"));
  const file = await asyncBufferFromUrl({
    url: parameters.get("file"),
    byteLength,
    requestInit: { cache: "no-store" },
  });
  return { file, metadata: await parquetMetadataAsync(file) };
}

async function linkersIn(file, whole, group, key, wanted) {
  const first = group.columns[0].meta_data;
  const start = Number(first.dictionary_page_offset ?? first.data_page_offset);
  const bytes = await file.slice(start, start + Number(group.total_compressed_size));
  const held = { byteLength: file.byteLength, slice: (from, to) => bytes.slice(from - start, to - start) };
  const options = { file: held, metadata: { ...whole, row_groups: [group], num_rows: group.num_rows }, compressors };
  let rowStart = Number.POSITIVE_INFINITY;
  let rowEnd = 0;
  const onChunk = ({ columnData, rowStart: offset }) => {
    if (!columnData.includes(key)) return;
    rowStart = Math.min(rowStart, offset + columnData.indexOf(key));
    rowEnd = Math.max(rowEnd, offset + columnData.lastIndexOf(key) + 1);
  };
  await parquetRead({ ...options, columns: ["target"], onChunk });
  if (!rowEnd) return [];
  rowEnd = Math.min(rowEnd, rowStart + wanted);
  return new Promise((onComplete, reject) => {
    parquetRead({ ...options, columns: ["rank", "source"], rowStart, rowEnd, onComplete }).catch(reject);
  });
}

mount(async (host) => {
  const { file, metadata } = await opened;
  const key = keyOf(host);
  const rows = [];
  for (const group of metadata.row_groups) {
    const { min_value: low, max_value: high } = group.columns[0].meta_data.statistics;
    if (low > key || rows.length === PAGE) break;
    if (key <= high) rows.push(...(await linkersIn(file, metadata, group, key, PAGE - rows.length)));
  }
  return rows;
});
