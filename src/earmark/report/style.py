"""The look of figures, under the name that timelines import it by."""

from earmark.plotting import COLOURS as COLOURS
from earmark.plotting import draw_spectrogram as draw_spectrogram
from earmark.plotting import new_figure as new_figure
