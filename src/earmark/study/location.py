"""Where the Snakefile, its rules and the example configs are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_PACKAGED = _PACKAGE / "workflow"

WORKFLOW = _PACKAGED if (_PACKAGED / "Snakefile").is_file() else _PACKAGE.parents[1]
DEMO = WORKFLOW / "config.yaml"


def default_config(folder: Path) -> Path:
    """The folder's own study, or else the demo."""
    own = (folder / name for name in ("config.yaml", "config.yml"))
    # A link whose target has gone is a study that is missing, not a wish for the demo.
    return next((file for file in own if file.exists() or file.is_symlink()), DEMO)
