from hexacore.workspace import records
from hexacore.workspace.records import RecordFolder


def test_settled_files_are_parsed_once_and_every_change_is_seen(scratch, monkeypatch):
    monkeypatch.setattr(records, "is_settled", lambda *_: True)
    scratch.write({"notes/a.txt": "1", "notes/more/b.txt": "2", "shared.txt": "4"})
    folder = RecordFolder(scratch.root, "notes", (".txt",), lambda _, text: int(text))
    sums = []

    def total(found):
        sums.append(sum(found.values()))
        return sums[-1]

    assert folder.read() is folder.read()
    assert folder.read().derive(total) == 3
    assert folder.read().derive(total) == 3
    assert sums == [3]
    scratch.write({"notes/a.txt": "10"})
    assert folder.read().derive(total) == 12
    (scratch.root / "notes/more/b.txt").unlink()
    (scratch.root / "notes/link.txt").symlink_to(scratch.root / "shared.txt")
    assert folder.read().found == {"notes/a.txt": 10, "notes/link.txt": 4}
    (scratch.root / "shared.txt").unlink()
    assert [sentence.split()[0] for sentence in folder.read().damaged] == ["notes/link.txt"]
    (scratch.root / "notes/link.txt").unlink()
    assert folder.read().derive(total) == 10
    assert folder.read().damaged == []
