"""The light install predicts, detects and watches, says what it lacks, and stays small.

Usage: light_install.py ENVIRONMENT
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(TESTS := Path(__file__).parents[1] / "tests"))
import made
from watching.made_servers import Web

MOST_MEGABYTES = 400
MODEL = TESTS / "fixtures/format2-network.earmark"

environment = Path(sys.argv[1])


def earmark(*arguments, ok=True):
    return made.earmark(*arguments, ok=ok, command=[environment / "bin/earmark"])


with tempfile.TemporaryDirectory() as scratch, Web() as phone:
    whistle = made.sound("whistle", 70)
    clip = made.write(Path(scratch, "clip.flac"), whistle)
    night = made.write(Path(scratch, "night.mp3"), made.scene(9, [(6, whistle)]))
    long = made.write(Path(scratch, "long.wav"), made.scene(400, [(6, whistle)]))  # for two cores
    assert ",whistle," in earmark("predict", MODEL, clip).stdout
    assert earmark("detect", MODEL, night, long).stdout.count(",whistle,") == 2
    earmark("watch", MODEL, f"hall={night}", f"--notify=json://{phone.host}")
    assert "whistle" in phone.taken()[0]["message"]
    for lacking in ["train", scratch], ["run"], ["detect", MODEL, night, f"--report={clip}.html"]:
        assert "pip install ." in earmark(*lacking, ok=False).stderr

megabytes = sum(one.lstat().st_blocks for one in environment.rglob("*")) * 512 / 1e6
print(f"It takes {megabytes:.0f} MB.")
assert megabytes < MOST_MEGABYTES
