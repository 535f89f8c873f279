"""The training and validation sets are whole, and apart from each other and from the corpora."""

import json
from pathlib import Path

from benchmarks import applications, corpus, projects, unseen
from training import data, sources


def project_of(pin):
    return pin.split("=")[0].lower()


def test_no_project_is_on_two_sides():
    named = [project_of(p.pin) for p in projects.python_projects() + projects.c_projects()]
    judged = {
        project_of(s.requirement if s.language == "python" else next(iter(s.origin.values())))
        for s in corpus.subjects()
    }
    judged |= {project_of(each.pin) for each in applications.applications()}
    judged |= {project_of(each.pin) for each in unseen.projects()}
    named += map(project_of, sources.names("python"))
    assert set(sources.names("validation")) <= set(named)
    assert {"tornado", "boltons", "hiredis", "newlib-source"} <= judged
    assert len(named) == len(set(named))
    assert not judged & {*named, *sources.names("c")}


def test_the_manifests_list_different_files_in_both_languages(tmp_path):
    texts = []
    for manifest, count in zip(data.write(tmp_path, 2, 1, with_real=False), (2, 1), strict=True):
        paths = [Path(entry["path"]) for entry in json.loads(manifest.read_text())["files"]]
        assert sorted(path.suffix for path in paths) == [".c"] * count + [".py"] * count
        texts += [path.read_text() for path in paths]
    assert len(set(texts)) == 6


def test_real_code_goes_to_its_own_side(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.fetch.package", lambda pin: tmp_path / pin)
    monkeypatch.setattr("benchmarks.fetch.sources", lambda origin: tmp_path / max(origin.values()))
    monkeypatch.setattr("training.sources.package_root", lambda: tmp_path)
    train, validation = (
        {source.path.relative_to(tmp_path).parts[0] for source in data.real(tmp_path, side)}
        for side in (False, True)
    )
    assert train and validation and not train & validation
    assert "stdlib_textwrap.py" in train
    assert "def wrap(" in (tmp_path / "stdlib_textwrap.py").read_text()
