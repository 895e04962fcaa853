"""The error that users see for input that cannot be used."""


class InputError(ValueError):
    """One or more problems, each naming the file, the place and the remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = list(problems)
