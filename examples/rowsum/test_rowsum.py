from dse.testing import Contract


class TestRowSum(Contract):
    kernel = "rowsum"
