"""A contract for import-linter: a folder's private modules are its own."""

from importlinter import Contract, ContractCheck, output


class PrivateModules(Contract):
    """Only the modules inside a folder import those of it that start with `_`."""

    def check(self, graph, verbose):
        trespasses = [
            f"{importer} -> {module}"
            for module in sorted(graph.modules)
            for folder, _, name in [module.rpartition(".")]
            if name.startswith("_")
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if not f"{importer}.".startswith(f"{folder}.")
        ]
        return ContractCheck(kept=not trespasses, metadata={"imports": trespasses})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)
