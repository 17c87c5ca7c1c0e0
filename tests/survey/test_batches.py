from hypothesis import given
from hypothesis import strategies as st

from earmark.survey.batches import Batches, Listed

FOLDERS = st.dictionaries(st.integers(0, 40), st.sampled_from([0, 10**4, 10**9]))


@given(st.lists(FOLDERS, max_size=5))
def test_whatever_comes_and_goes_no_recording_is_in_two_batches(tmp_path_factory, states):
    path, before = tmp_path_factory.mktemp("batches") / "batches.json", {}
    for sizes in states:
        recordings = [Listed(f"{name}.wav", size, 1) for name, size in sizes.items()]
        Batches.load(path).of(recordings).save(path)
        batches = Batches.load(path)
        everyone = [one for own in batches.members.values() for one in own]
        assert batches.recordings == recordings
        assert len(everyone) == len(set(everyone))
        assert all(batches.members[name] == own for name, own in before.items())
        before = batches.members


def test_a_season_is_a_few_hundred_even_jobs():
    batches = Batches({}, []).of([Listed(f"{at}.wav", 10**8, 1) for at in range(10_000)])
    sizes = [len(own) for own in batches.members.values()]
    assert 100 < len(sizes) < 500
    assert max(sizes) - min(sizes) <= 1
