"""A cache that forgets what was used longest ago."""


class Cache[Key, Value]:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        # Two generations make a hit one dictionary look-up. The older is dropped whole.
        self._young: dict[Key, tuple[Value, int]] = {}
        self._old: dict[Key, tuple[Value, int]] = {}
        self._young_size = 0

    def get(self, key: Key) -> Value | None:
        entry = self._young.get(key)
        if entry is None:
            entry = self._old.pop(key, None)
            if entry is None:
                return None
            self.put(key, *entry)
        return entry[0]

    def put(self, key: Key, value: Value, size: int) -> None:
        if self._young_size + size > self._capacity // 2:
            self._old, self._young, self._young_size = self._young, {}, 0
        self._young[key] = (value, size)
        self._young_size += size
