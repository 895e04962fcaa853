include: "workflow/Snakefile"


# An included file's default target is lost, so it is named again here.
rule default:
    default_target: True
    input:
        rules.all.input,
