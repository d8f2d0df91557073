"""What all settings share: strictness, paths relative to review.toml, and messages for people."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo

from evreport.errors import InputError, suggestion
from evreport.naming import setting


class SettingsFileError(InputError):
    def __init__(self, file: Path, explanation: str) -> None:
        super().__init__(f"{file}: {explanation}")
        self.explanation = explanation


class Section(BaseModel):
    """A table of review.toml. A field's description is its command-line help and its line in the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], file: Path | None = None) -> Self:
        """Validate, with paths relative to `file`, and report the first fault as an InputError."""
        try:
            return cls.model_validate(values, context={"folder": file.absolute().parent} if file else None)
        except ValidationError as error:
            # A misspelt key also makes the right one look missing, so it goes first.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            explanation = _explain(cls, fault, in_file=bool(file))
            raise SettingsFileError(file, explanation) if file else InputError(explanation) from None


def tables_of(section: type[Section]) -> dict[str, type[Section] | None]:
    """Each key of a table, with the table that it holds, if any."""
    return {
        field.alias or name: next(
            (
                kind
                for kind in (field.annotation, *get_args(field.annotation))
                if isinstance(kind, type) and issubclass(kind, Section)
            ),
            None,
        )
        for name, field in section.model_fields.items()
    }


def _explain(root: type[Section], fault: Mapping[str, Any], in_file: bool) -> str:
    path: list[str] = []
    section: type[Section] | None = root
    known: dict[str, Any] = {}
    for step in fault["loc"]:
        if section is None:
            break
        known = tables_of(section)
        path.append(str(step))
        section = known.get(step)
    # An argument or an option is named without its table, unless it is that table.
    own = path[1:] if len(path) > 1 and path[0] != "limits" else path
    place = ".".join(path if in_file or not own else [setting(own[0]), *own[1:]])
    if fault["type"] == "extra_forbidden":
        homes = [name for name, table in tables_of(root).items() if table and path[-1] in tables_of(table)]
        hint = f" It belongs under [{homes[0]}]." if homes else suggestion(path[-1], known)
        return f"{place!r} is not a setting.{hint or ' Known here: ' + ', '.join(known) + '.'}"
    if fault["type"] == "missing":
        return f"{place} is needed. Add it."
    if fault["type"] == "value_error":
        # Our own messages quote a value only where that is safe.
        return f"{place}: {fault['ctx']['error']}" if section is None else str(fault["ctx"]["error"])
    rule = fault["msg"].replace("Input should", "it should")
    if hasattr(fault["input"], "shape"):
        return f"{place} is given data, where it takes a name. Put the data in a frame, and name its column."
    return f"{place} is {fault['input']!r}, but {rule[0].lower()}{rule[1:]}."


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return info.context["folder"] / path.expanduser() if info.context else path.expanduser()


def _locate(source: Any, info: ValidationInfo) -> Any:
    if isinstance(source, Path) or (isinstance(source, str) and source != "-" and "://" not in source):
        return _beside_the_file(Path(source), info)
    return source


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) or hasattr(value, "iloc") else value


def _from_percent(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return value.strip()[:-1].strip() + "e-2"
    return value


FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
Location = Annotated[Any, AfterValidator(_locate)]
"""A Path (perhaps a pattern), a database URL, "-" for standard input, or a frame."""
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""One name or several."""
Number = Annotated[float, BeforeValidator(_from_percent)]
"""A number, which may be written as a percentage."""
