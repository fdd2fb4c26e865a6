"""The normal quantile behind Gaussian rewards and contexts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from tournament_scenarios.normal import normal_quantile, normals_from


@given(st.lists(st.floats(2.0**-53, 1 - 2.0**-53) | st.floats(2.0**-53, 1e-9), max_size=40))
def test_it_agrees_with_scipy_and_is_the_same_for_one_number_as_for_many(chances):
    normals = normals_from(np.array(chances))
    assert normals == pytest.approx(ndtri(chances), rel=1e-14, abs=1e-16)
    assert normals.tolist() == list(map(normal_quantile, chances))
