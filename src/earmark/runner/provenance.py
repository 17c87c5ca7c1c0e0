"""What a study was run with."""

import hashlib

from earmark.corpus.manifest import Manifest


def corpus_hash(manifest: Manifest) -> str:
    """Of the audio and its labels, whatever the files are called."""
    content = "\n".join(f"{clip.hash} {clip.label}" for clip in manifest.clips)
    return hashlib.sha256(content.encode()).hexdigest()[:20]
