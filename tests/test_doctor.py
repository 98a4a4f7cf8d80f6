from dentflow.commands import doctor


def test_the_doctor_asks_slurm_as_the_profile_says_and_names_each_fault(
    tmp_path, monkeypatch, tiny_weights
):
    (tmp_path / "config.yaml").write_text(
        "default-resources: {slurm_partition: cpu, gpu_partition: a100, slurm_account: teeth}"
    )
    programs = {"srun": 'echo "$@"', "nvidia-smi": "echo Driver/library version mismatch; exit 18"}
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    fetch = doctor.fetch_backbone
    monkeypatch.setattr(doctor, "fetch_backbone", lambda wanted: fetch(wanted, tiny_weights))

    found = {name: (passed, said) for name, passed, said in doctor.examine(str(tmp_path))}
    assert [name for name, (passed, _) in found.items() if passed] == ["training", "slurm"]
    assert "version mismatch" in found["driver"][1] and "not on the PATH" in found["conda"][1]
    assert "cannot load the weights" in found["weights"][1]
    assert "--partition=a100 --account=teeth --gpus=1 " in found["slurm"][1]
    assert "require_gpu=True" in found["slurm"][1]
