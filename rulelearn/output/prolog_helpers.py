"""The predicates that exported Prolog takes with it, to read facts as a table's cells.

Each `$name` gets the target's name before it, so that several models can be loaded at once.
`nth1/3` stands for `member/2`, which the facts of a column called member would replace.
"""

HELPERS = {
    "fact": r"""% Any row that a fact is about, unless one is given.
$row(Columns, Row) :-
    (   nonvar(Row)
    ->  true
    ;   findall(Each, ( nth1(_, Columns, Column),
                        ( Rest = [_] ; Rest = [] ),
                        $fact(Column, Each, Rest) ), Found),
        sort(0, @<, Found, Rows),
        nth1(_, Rows, Row)
    ).

% Only what was stated counts: a column may have the name of a built-in predicate.
$fact(Column, Row, Rest) :-
    Head =.. [Column, Row | Rest],
    functor(Head, Column, Arity),
    current_predicate(Column/Arity),
    \+ predicate_property(Head, imported_from(_)),
    call(Head).

% A cell's text without the spaces around it, or '' where it is missing.
% Facts of one argument make a column of yes and no.
$text(Column, Row, Text) :-
    (   $fact(Column, Row, [Cell])
    ->  (   float(Cell), float_class(Cell, nan)
        ->  Raw = ""
        ;   float(Cell), abs(Cell) =< 2 ** 53, Cell =:= truncate(Cell)
        ->  Raw is truncate(Cell)
        ;   Raw = Cell
        ),
        format(string(Padded), "~w", [Raw]),
        split_string(Padded, "", " ", [Bare]),
        ( Bare == "?" -> Text = '' ; atom_string(Text, Bare) )
    ;   $fact(Column, _, [])
    ->  ( $fact(Column, Row, []) -> Text = yes ; Text = no )
    ;   Text = ''
    ).""",
    "number": r"""$number(Column, Row, Number) :-
    $text(Column, Row, Text),
    (   Text == ''
    ->  Number = ''
    ;   atom_number(Text, Read)
    ->  Number is float(Read)
    ;   throw(error(type_error(number, Text), context(Column/2, _)))
    ).""",
    "date": r"""% A date is an atom, since those sort as dates do. A time of day is dropped.
$date(Column, Row, Date) :-
    $text(Column, Row, Text),
    (   Text == ''
    ->  Date = ''
    ;   sub_atom(Text, 0, 10, _, Date), sub_atom(Date, 4, 1, _, -), sub_atom(Date, 7, 1, _, -)
    ->  true
    ;   throw(error(type_error(date, Text), context(Column/2, _)))
    ).""",
    "spells": r"""% Text spells one of the numbers. A code such as 007 spells none.
$spells(Text, Numbers) :-
    split_string(Text, "", "+-.eE0123456789", [""]),
    split_string(Text, "eE", "", [Decimal | Exponent]),
    (   nth1(_, ["-", "+", ""], Sign), string_concat(Sign, Digits, Decimal)
    ->  split_string(Digits, ".", "", Parts)
    ),
    ( Parts = [Whole, Fraction] -> true ; Parts = [Whole], Fraction = "" ),
    Whole-Fraction \== ""-"",
    \+ ( string_concat("0", More, Whole), More \== "" ),
    atomic_list_concat([Sign, 0, Whole, '.', Fraction, 0], Mantissa),
    atomic_list_concat([Mantissa | Exponent], e, Standard),
    atom_number(Standard, Read),
    nth1(_, Numbers, Number),
    Read =:= Number.""",
}
