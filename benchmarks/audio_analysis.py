"""pyAudioAnalysis's modules. It imports imbalanced-learn, which has no release for our
scikit-learn, for an option that is off by default.
"""

import sys
from importlib import import_module
from types import SimpleNamespace

_unused = SimpleNamespace(SMOTE=None, RandomUnderSampler=None)
sys.modules |= {"imblearn.under_sampling": _unused, "imblearn.over_sampling": _unused}

MidTermFeatures, audioSegmentation, audioTrainTest = (
    import_module(f"pyAudioAnalysis.{name}")
    for name in ("MidTermFeatures", "audioSegmentation", "audioTrainTest")
)
