import numpy as np
import pytest
from scipy import ndimage

from cellabc.errors import InputError
from cellabc.imaging.nuclei import find_nuclei
from cellabc.imaging.stains import nuclear_plane
from cellabc.inputs.image_file import COLOURS, ImageFile
from cellabc.validation.render import render_two_colours


def fucci(radius, apart=4):
    rng, step = np.random.default_rng(1), apart * radius
    centres = np.mgrid[step : 500 - step : step, step : 500 - step : step].reshape(2, -1).T
    centres = centres + rng.uniform(-1, 1, centres.shape) * (step / 2 - radius)
    return render_two_colours(centres, radius, (500, 500), rng), len(centres)


def file_of(planes, names):
    return ImageFile("a.tif", np.array(planes), names, (None, None))


@pytest.mark.parametrize(("radius", "apart"), [(3, 4), (5, 3), (5, 8), (9, 4)])
def test_both_colours_are_counted_by_default(radius, apart):
    image, count = fucci(radius, apart)
    plane = nuclear_plane(file_of(np.moveaxis(image, 2, 0), COLOURS), None)
    assert len(find_nuclei(plane)) == len(find_nuclei(image)) == pytest.approx(count, rel=0.05)


def test_names_choose_the_nuclear_channels():
    image, count = fucci(5)
    red, green = image[..., 0], image[..., 1]
    bodies = ndimage.gaussian_filter(np.random.default_rng(1).normal(0, 2000, red.shape), 12).clip(0)
    for names, channel in [(("mKO2", "mAG", "Phase"), None), (("", "", ""), "1+2")]:
        plane = nuclear_plane(file_of([red, green, bodies], names), channel)
        assert len(find_nuclei(plane)) == pytest.approx(count, rel=0.05)
    np.testing.assert_array_equal(nuclear_plane(file_of([bodies, red], ("actin", "DAPI")), None), red)
    with pytest.raises(InputError, match=r"Choose one: 1, 2\. .* as in 1\+2"):
        nuclear_plane(file_of([bodies, red], ("", "")), None)
