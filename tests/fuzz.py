"""Coverage-guided fuzzing: `python -m fuzz TARGET SECONDS`. The tests replay what lands in `fixtures/findings/`."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wholinks"]):
    from support.parsers import TARGETS, seeds

if __name__ == "__main__":
    name, seconds = sys.argv[1:]
    findings = Path(__file__).parent / "fixtures" / "findings"
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds(TARGETS[name])):
            Path(corpus, str(number)).write_bytes(seed[:8192])
        limits = [f"-max_total_time={seconds}", "-rss_limit_mb=1000", "-timeout=10", "-max_len=8192"]
        atheris.Setup([sys.argv[0], corpus, *limits, f"-artifact_prefix={findings}/{name}-"], TARGETS[name])
        atheris.Fuzz()
