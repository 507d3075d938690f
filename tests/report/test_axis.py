import pytest
from matplotlib.figure import Figure

from repro.report.axis import label_axis
from repro.studies.figures import Axis


@pytest.mark.parametrize("values", [[0.72, 0.99], [0.3, 0.8], [0.011, 0.04], [0, 1e-4, 0.9]])
def test_a_logarithmic_axis_has_enough_ticks_to_be_read(values):
    axes = Figure().subplots()
    axes.plot(values)
    label_axis(axes, "y", Axis(label="Error", percent=True, log=True), values)
    low, high = axes.get_ylim()
    assert sum(low <= tick <= high for tick in axes.get_yticks()) >= 3
