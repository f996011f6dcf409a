import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "index-api.md"


def test_the_examples_of_the_guide_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) >= 6
    exec(compile("\n".join(examples), GUIDE.name, "exec"), {})
