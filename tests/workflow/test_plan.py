def test_a_project_with_no_sheet_plans_from_its_guesses(new_lab):
    (new_lab.folder / "config/config.yaml").write_text("plan: {well_cv: 15%, effect: 30%}\n")
    new_lab.run("--cores", "1", "plan")
    table = new_lab.table("plan")
    assert table[["quantity", "replicate", "effect", "variation"]].drop_duplicates().values.tolist() == [
        ["front_speed", "well", 0.3, "guess"]
    ]
    assert table["power"].iloc[0] < 0.5 < table["power"].iloc[-1]
