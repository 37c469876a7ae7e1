from spl_framework.testing import law_cases

test_laws = law_cases("bags")
