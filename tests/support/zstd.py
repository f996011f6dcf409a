import zstandard

compress = zstandard.compress


def decompress(frames):
    return zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True).read()
