"""The lark grammars of the three text formats."""
