"""How much input is too much. Each limit lies far above what real files hold."""

MIB = 1 << 20

LONGEST_LINE = 8 * MIB
"""A row of a table, with all the lines of its quoted cells."""
LONGEST_HEADERS = MIB
"""The WARC headers or the HTTP headers of one record."""
LARGEST_PAGE = 32 * MIB
"""A page or a WAT record, decoded. Other records are passed over at any size."""
MOST_OVERHANG = 16
"""The bytes by which a record's length may be too short."""
LARGEST_DICTIONARY = 8 * MIB
"""Of a zstd file. It is what the specification of WARC-zstd asks of a reader."""
LARGEST_WORKBOOK = 1024 * MIB
"""A workbook's parts, unpacked. Workbooks cannot be read as a stream."""
LARGEST_XML = 1024 * MIB
LARGEST_GML = 32 * MIB
"""A graph file, unpacked. All its nodes and edges are held in memory."""
MOST_CELLS = 50_000_000
"""The rectangle that a sheet's cells span."""

# Past the first FREELY_UNPACKED bytes, a compressed file may grow at most MOST_GROWTH times.
FREELY_UNPACKED = 64 * MIB
MOST_GROWTH = 500
