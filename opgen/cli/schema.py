"""`opgen schema`"""

import argparse
import json

from opgen.spec.schema import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Editors that use yaml-language-server take the file from `# yaml-language-server: $schema=FILE`."


def run(arguments: argparse.Namespace) -> int:
    print(json.dumps(json_schema(), indent=2))
    return 0
