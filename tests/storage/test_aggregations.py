import pytest

from agenticvision.storage.aggregations import group_counts


@pytest.mark.slow
def test_groups_may_outgrow_what_the_database_allows_one_result(dataset):
    numbered = [{"$set": {"number": {"$range": [0, 120]}}}, {"$unwind": "$number"}]
    megabyte_name = {"$concat": [{"$toString": "$number"}, "x" * 2**20]}

    rows = group_counts(dataset, {"name": megabyte_name}, first=numbered)
    assert [row["count"] for row in rows] == [3] * 120
