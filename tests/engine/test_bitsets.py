import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rulelearn.engine.bitsets import count, lowest, pack, rows_of


@given(st.lists(st.booleans(), max_size=200))
def test_packed_rows_come_back(members):
    bits = pack(np.array(members, bool))
    assert len(bits) == -(-len(members) // 64)
    assert rows_of(bits).tolist() == [row for row, is_member in enumerate(members) if is_member]


@given(st.integers(1, 2**64 - 1))
def test_word_tricks_agree_with_python(number):
    with np.errstate(over="ignore"):
        assert count(np.uint64(number)) == number.bit_count()
        assert lowest(np.uint64(number)) == (number & -number).bit_length() - 1
