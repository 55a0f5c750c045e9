from hexacore.server.budget import MAX_CHARS, compact, fit


def test_a_top_level_list_keeps_its_start_and_its_total():
    result = fit({"violations": [{"line": line} for line in range(50_000)]})
    assert 0.9 * MAX_CHARS < len(compact(result)) <= MAX_CHARS
    assert result["violations"][0] == {"line": 0}
    assert result["totals"] == {"violations": 50_000}


def test_one_huge_text_is_cut_too():
    result = fit({"passed": False, "files": [{"path": "a", "content": "x" * 500_000}]})
    assert len(compact(result)) <= MAX_CHARS
    assert result["passed"] is False
    assert result["truncated"] is True
    assert result["files"][0]["path"] == "a"
