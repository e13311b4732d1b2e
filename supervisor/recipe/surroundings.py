"""Finds what a part's tests expect around them: variables, example configuration and services."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from supervisor.languages.language import Detected
from supervisor.languages.manifests import is_manifest
from supervisor.languages.tables import ProjectFiles
from supervisor.model.proof import ExampleFile, Service
from supervisor.recipe import containers, lifting, services, variables
from supervisor.recipe.lifting import TestJob

# Only files with these names are read for values, so never a `.env` itself.
EXAMPLE_ENV = tuple(
    form.format(mark)
    for form in (
        ".env.{}",
        "{}.env",
        "env.{}",
        ".{}.env",
        ".env-{}",
        "env-{}",
        ".env_{}",
        ".env.local.{}",
        ".env.dev.{}",
    )
    for mark in ("example", "sample", "template", "dist", "default", "tpl")
)
_EXAMPLE_MARK = re.compile(r"[._-](example|sample|dist|template)(?=\.(ya?ml|json|toml|ini|py|[jt]s|php)$|$)")


@dataclass
class Surroundings:
    env: dict[str, str] = field(default_factory=dict)
    examples: list[ExampleFile] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


def _usual_examples(repository: ProjectFiles, folder: ProjectFiles) -> Iterator[ExampleFile]:
    """An example `.env`, and any other example whose real name git is told to ignore."""
    for each in (folder, *folder.above()):
        if name := next((name for name in EXAMPLE_ENV if each.has(name)), None):
            if not each.has(".env"):
                yield ExampleFile(posixpath.join(each.folder, name), posixpath.join(each.folder, ".env"))
            break
    ignored = {
        posixpath.basename(line) for line in f"{repository.text('.gitignore')} {folder.text('.gitignore')}".split()
    }
    for path in (path for path in folder.paths if path.count("/") < 3 and not re.search(r"\.env(?!\.test)", path)):
        target = _EXAMPLE_MARK.sub("", path)
        is_wanted = posixpath.basename(target) in ignored or target == ".env.test"
        if target != path and is_wanted and not folder.has(target):
            yield ExampleFile(posixpath.join(folder.folder, path), posixpath.join(folder.folder, target))


def _values_in(repository: ProjectFiles, examples: Sequence[ExampleFile]) -> dict[str, str]:
    return variables.in_env_file(repository.text(*(each.source for each in examples if "env" in each.target)))


def _add_local_services(found: Surroundings, repository: ProjectFiles, folder: ProjectFiles) -> None:
    """As a developer would start them: with Compose, or else as the example configuration expects."""
    manifests = folder.text(*(path for path in folder.contents if is_manifest(path) and "lock" not in path))
    examples = _values_in(repository, found.examples)
    composed = containers.composed(repository, folder.folder, examples, manifests)
    found.env = {**composed.env, **found.env}
    found.env |= variables.on_loopback(found.env, composed.services)
    found.sources += composed.paths
    versions = {each.kind: each.version for each in composed.services.values()}
    addressed = [
        each for each in containers.in_addresses(examples | found.env) if containers.has_client(each.kind, manifests)
    ]
    found.services += [replace(each, version=versions.get(each.kind, "")) for each in addressed]
    found.services += [each for each in composed.services.values() if each.kind not in {one.kind for one in addressed}]


def _stand_in(name: str, value: str, example: str, running: Sequence[Service]) -> str:
    """A better value than a dummy, which is neither an address nor a number."""
    kinds = ("redis",) if "REDIS" in name.upper() else ("postgres", "mysql")
    is_about_one = re.search(r"(?i)DATABASE|(^|_)(DB|PG)|POSTGRES|SQL|REDIS", name)
    service = next((each for each in running if each.kind in kinds), None) if is_about_one else None
    if not service:
        return example or value
    if re.search(r"(?i)UR[LI]$|DSN$", name):
        scheme, separator, rest = services.url(service).partition("://")
        drivers = (each.partition("://")[0] for each in (example, value))
        return next((each for each in drivers if each.startswith(f"{scheme}+")), scheme) + separator + rest
    full = services.with_defaults(service)
    fields = {
        "HOST|SERVER": variables.LOOPBACK,
        "PORT": str(full.port),
        "USER": full.user,
        "PASS": full.password or value,
        "NAME$|DB$|DATABASE$": full.database or full.user,
    }
    return next((each for pattern, each in fields.items() if re.search(pattern, name.upper())), example or value)


def _add_what_the_code_requires(found: Surroundings, detected: Sequence[Detected], given: Mapping[str, str]) -> None:
    """The last resort, where the project says nothing of how it is run."""
    lacking = {name: value for each in detected for name, value in each.required_env.items() if not given.get(name)}
    if not any(each.kind in ("postgres", "mysql") for each in found.services):
        named = {address: address for each in detected for address in each.addresses}
        found.services += containers.in_addresses(named | lacking)
    found.env |= {name: _stand_in(name, value, "", found.services) for name, value in lacking.items()}


def find(
    repository: ProjectFiles, folder: ProjectFiles, jobs: Sequence[TestJob], detected: Sequence[Detected]
) -> Surroundings:
    """What CI does without is not needed, so the other evidence counts only where no job runs the tests."""
    found, has_tests = Surroundings(), any(each.test for each in detected)
    for each in jobs:
        found.env = {**each.test.env, **variables.on_loopback(each.test.env, each.job.services), **found.env}
        found.examples += lifting.examples(repository, each.before, folder.folder)
        if has_tests and not found.services:
            found.services += each.job.services.values()
        found.sources.append(each.job.path)
    secrets = [name for name, value in found.env.items() if value == variables.DUMMY]
    in_ci = any(each.test.line and not each.in_container for each in jobs)
    usual = list(_usual_examples(repository, folder))
    if not in_ci and not found.examples:
        found.examples += usual
    starts_its_own = any(re.search(r"docker[ -](compose.* up|run)", step.line) for each in jobs for step in each.before)
    names_one = any(containers.in_addresses(found.env))
    if has_tests and not found.services and (not in_ci or starts_its_own or names_one):
        for_tests = {name: value for each in detected for name, value in each.env.items()}
        found.env = for_tests | found.env  # Compose's values are for running the application
        _add_local_services(found, repository, folder)
    examples = _values_in(repository, usual)
    found.env |= {name: _stand_in(name, variables.DUMMY, examples.get(name, ""), found.services) for name in secrets}
    if has_tests and not in_ci and not any(each.has(".env") for each in (folder, *folder.above())):
        _add_what_the_code_requires(found, detected, _values_in(repository, found.examples) | found.env)
    found.env = variables.for_the_project(found.env)
    found.sources += [each.source for each in found.examples]
    return found
