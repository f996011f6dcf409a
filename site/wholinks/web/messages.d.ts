type Tree = string | Branch | Each;
/** An element: its tag, its attributes and its children. */
type Branch = [string, Record<string, string>, ...Tree[]];
/** A pattern, and the values of each row that is made from it. */
type Each = ["each", Record<string, string>, Tree, string[][]];

/** What Python makes of a URL's parameters. */
interface View {
  state: "ready" | "missing" | "error";
  title: string;
  /** The parameters in their usual form. */
  query: string;
  /** What the search field shows. */
  field: string;
  /** The parameters that the next search keeps. */
  kept: string;
  content: Tree[];
}

interface Suggestion {
  host: string;
  label: string;
}

interface Cost {
  bytes: number;
  requests: number;
}

/** Where the runtime and the data are: at URLs, or in the HTML file as base64. The viewer is given its data later. */
interface Start {
  isViewer?: boolean;
  site?: string;
  runtime?: string;
  /** Where the page relays `python.bin`. */
  python?: MessagePort;
  embedded?: Record<string, string>;
}

/** What the viewer was given: a ZIP, or the files of an HTML snapshot. */
interface Snapshot {
  name: string;
  zip?: Blob;
  embedded?: Record<string, string>;
}

type Job = "view" | "suggest" | "warm" | "peek" | "export" | "about";
type ToWorker =
  { start: Start } | { snapshot: Omit<Snapshot, "zip"> } | { id: number; job: Job; text: string } | { cancel: number };
type FromWorker =
  | { progress: number }
  | { fatal: string }
  | { slice: [number, number]; port: MessagePort }
  | { id: number; json: string; cost: Cost }
  | { id: number; piece: string }
  | { id: number; failure: string };
