"""The step of the package build that prepares the browser runtime."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RuntimeHook(BuildHookInterface):
    pass
