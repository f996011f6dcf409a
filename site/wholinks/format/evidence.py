"""The chunks that hold evidence. Each is made from its fields, in the order of its arguments."""

# A stored backlink's marks. The lowest two bits are its kind.
KIND_BITS, HAS_ANCHOR, HAS_REL, COUNTED, UNLISTED = 3, 4, 8, 16, 32
