usage:
  mandatory-flags:
    desc: >-
      No flag is needed. The workflow imports its own library, so first run `pip install .` in a clone of
      this repository, which also installs the matching Snakemake.
    flags: ""
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: true
