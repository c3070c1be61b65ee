"""YAML 1.2, read as plain data. There `on`, `no` and `2222:22` are text."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

_STANDARD = "tag:yaml.org,2002:"


class _Constructor(SafeConstructor):
    """Reads every key as it is written, and looks through the tags that tools define for themselves."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, MappingNode):
            node.value = [(_as_text(key), value) for key, value in node.value]
        return super().construct_mapping(node, deep)

    def construct_untagged(self, node: Node) -> Any:
        if isinstance(node, MappingNode):
            return self.construct_yaml_map(node)
        if isinstance(node, SequenceNode):
            return self.construct_yaml_seq(node)
        return node.value


def _as_text(key: Node) -> Node:
    if isinstance(key, ScalarNode) and key.tag != f"{_STANDARD}merge":
        return ScalarNode(f"{_STANDARD}str", key.value, key.start_mark, key.end_mark)
    return key


_Constructor.add_constructor(None, _Constructor.construct_untagged)
for _name in ("timestamp", "binary", "set", "omap", "pairs"):
    _Constructor.add_constructor(_STANDARD + _name, _Constructor.construct_untagged)


def load_all(text: str) -> list[Any]:
    """Read every document of a file."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    return list(reader.load_all(text))
