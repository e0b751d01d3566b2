:- module(space, [
    add_beliefs/2, remove_beliefs/1, drop_space/1, look_at/2, also_filtered/2,
    belief/4, reading/1, stated/3, head/5, any_head/5, opening/5, opening_function/2,
    has/1, holds_any/1, nested_product/1, own_strengths/3
]).
:- encoding(utf8).

/** <module> Beliefs in named spaces, indexed by all that can be taken out of them.

The heads of `(==> (∧ a b) (¬ c))` are the rule itself, `(==> b (¬ c))`, `(¬ c)` and `c`. Each is stored with its
route: the rows of the rule table that lead to it. So one look-up finds every belief that bears on a goal.

Look-ups give beliefs in an order that depends on what they say, never on when they came. So no answer depends on
the order of its premises.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs)).
:- use_module(library(pairs)).
:- use_module(rules).
:- set_prolog_flag(optimise, true).

:- meta_predicate also_filtered(+, 0).

:- dynamic
    held/6,         % Id, Hash, Space, Term, Truth, Tag
    fixed/9,        % WholeKey, LeftKey, RightKey, Kind, Id, Head, Term, Truth, Route
    general/7,      % the same from RightKey on, for heads with variables: kept apart because they would spoil the index
    features/2,     % Space, Trie
    marked/3,       % Space, Mark, Id
    left_out/1,     % Id: the question is asked without it
    opening_row/5.  % Row, Major, Minors, Conclusion, by(Logic, Rule, Function)

number_openings :-
    findall(opening_row(_, Major, Minors, Term, by(Logic, Rule, Function)),
            ( role(Rule, opens),
              \+ memberchk(Rule, [conjunct, part]),
              row(Logic, Patterns, Term, Rule, Function),
              append(Minors, [Major], Patterns) ),
            Openings),
    forall(( nth1(Row, Openings, Opening), arg(1, Opening, Row) ), assertz(Opening)).
:- number_openings.

%!  opening(?Row, +Major, -Minors, -Conclusion, -By): one way to take a statement out of another.
opening(part(Place), Whole, [], Part, by(nal, conjunct, sded)) :-
    members(and, Whole, Parts),
    nth1(Place, Parts, Part).
opening(Row, Major, Minors, Conclusion, By) :-
    opening_row(Row, Major, Minors, Conclusion, By).

opening_function(part(_), sded) :- !.
opening_function(Row, Function) :- opening_row(Row, _, _, _, by(_, _, Function)).

%!  add_beliefs(+Space, +Beliefs): each is belief(Id, Term, Truth, tag(Trust, Audience, IsReading)).
add_beliefs(Space, Beliefs) :-
    trie_of(Space, Trie),
    forall(member(Belief, Beliefs), add(Space, Trie, Belief)).

add(Space, Trie, belief(Id, Term, Truth, Tag)) :-
    variant_hash(Space-Term, Hash),
    assertz(held(Id, Hash, Space, Term, Truth, Tag)),
    forall(mark(Term, Truth, Tag, Mark), assertz(marked(Space, Mark, Id))),
    copy_term(Term, Frozen),
    numbervars(Frozen, 0, _),
    forall(( route(Frozen, [], Route), foldl(opened, Route, Term, Head), nonvar(Head) ),
           ( index(Space, Head, Id, Term, Truth, Route), note(Head, Trie) )).

mark(_, _, tag(_, _, true), reading).
mark(Term, stv(F, _), _, denial) :-
    once(( F < 0.5 ; sub_term(Part, Term), compound(Part), negated(Part, _) )).

%!  holds_any(+Mark): some belief in view is a `reading`, or has a `denial` in it.
holds_any(Mark) :-
    nb_getval(view, view(Space, _, Filters)),
    marked(Space, Mark, Id),
    visible(Filters, Id), !.

opened(Row, Term, Next) :- opening(Row, Term, _, Next, _).

route(_, _, []).
route(Term, Before, [Row|Route]) :-
    opening(Row, Term, Minors, Next, by(_, Rule, _)),
    \+ memberchk(_-Next, Before), Next \== Term,
    \+ redundant(Rule, Term, Minors, Before),
    route(Next, [Rule-Term|Before], Route).

%   Another route gives the same, and to allow both would double the routes at each part of a long conjunction.
redundant(_, _, ['¬'(_)], _).
redundant(detachment, _, ['∧'(_, _)], [discharge-_|_]).
redundant(Rule, '∧'(_, _), _, [Last-'∧'(_, _)|_]) :- ( Rule == conjunct -> Last \== conjunct ; Last == conjunct ).

index(Space, Head, Id, Term, Truth, Route) :-
    keys(Space, Head, Kind, Left, Right),
    (   ground(Head)
    ->  term_hash(Space-Head, Whole), assertz(fixed(Whole, Left, Right, Kind, Id, Head, Term, Truth, Route))
    ;   ( var(Right) -> term_hash(Kind, Right) ; true ),
        assertz(general(Right, Kind, Id, Head, Term, Truth, Route))
    ).

%   Left and Right stay unbound where the first or the last argument has a variable.
keys(Space, Term, Kind, Left, Right) :-
    (   compound(Term), compound_name_arity(Term, Name, Arity), Arity > 0
    ->  term_hash(Space-Name, Hash), arg(1, Term, First), arg(Arity, Term, Last),
        term_hash(Hash-First, Left), term_hash(Hash-Last, Right),
        Kind = Space/Name
    ;   term_hash(Space-Term, Left), Right = Left, Kind = Space/Term
    ).

remove_beliefs(Ids) :-
    forall(member(Id, Ids),
           ( retractall(held(Id, _, _, _, _, _)),
             retractall(marked(_, _, Id)),
             retractall(fixed(_, _, _, _, Id, _, _, _, _)),
             retractall(general(_, _, Id, _, _, _, _)) )).

drop_space(Space) :-
    findall(Id, held(Id, _, Space, _, _, _), Ids),
    remove_beliefs(Ids),
    forall(retract(features(Space, Trie)), trie_destroy(Trie)).

%!  look_at(+Space, +Filters): what the look-ups below see.
%
%   A filter is audiences(List), formal, no_readings or without(Ids).
look_at(Space, Filters) :-
    retractall(left_out(_)),
    maplist(indexed, Filters, Indexed),
    trie_of(Space, Trie),
    nb_setval(view, view(Space, Trie, Indexed)).

%   A whole source may be left out, and its ids are too many to go through at each look-up.
indexed(without(Ids), not_left_out) :- !, forall(member(Id, Ids), assertz(left_out(Id))).
indexed(Filter, Filter).

%!  also_filtered(+Filter, :Goal): run Goal once, with one more filter.
also_filtered(Filter, Goal) :-
    nb_getval(view, view(Space, Trie, Filters)),
    setup_call_cleanup(
        nb_setval(view, view(Space, Trie, [Filter|Filters])),
        once(Goal),
        nb_setval(view, view(Space, Trie, Filters))).

visible([], _).
visible([Filter|Filters], Id) :- held(Id, _, _, _, _, Tag), passes(Filter, Id, Tag), !, visible(Filters, Id).

passes(audiences(Audiences), _, tag(_, Audience, _)) :- memberchk(Audience, Audiences).
passes(formal, _, tag(trusted(_, []), _, _)).
passes(no_readings, _, tag(_, _, false)).
passes(not_left_out, Id, _) :- \+ left_out(Id).

belief(Id, Term, Truth, Trust) :- held(Id, _, _, Term, Truth, tag(Trust, _, _)), !.

%!  reading(+Id): the model read this belief out of prose, and nobody has confirmed it.
reading(Id) :- held(Id, _, _, _, _, tag(_, _, true)), !.

%!  stated(+Term, -Id, -Truth): a belief in just this term.
stated(Term, Id, Truth) :-
    findall(Truth-Trust-Id, any_stated(Term, Id, Truth, Trust), Found),
    msort(Found, Sorted),
    member(Truth-_-Id, Sorted).

any_stated(Term, Id, Truth, Trust) :-
    nb_getval(view, view(Space, _, Filters)),
    variant_hash(Space-Term, Hash),
    held(Id, Hash, In, Held, Truth, tag(Trust, _, _)),
    In == Space, alike(Held, Term),
    visible(Filters, Id).

%!  head(?Goal, -Found, -Term, -Truth, -Route): Found is fixed(Id) or general(Id), and Term fits the goal.
head(Goal, Found, Term, Truth, Route) :-
    Head = head(Goal, Found, Term, Truth, Route),
    findall(Head, any_head(Goal, Found, Term, Truth, Route), Heads),
    (   Heads = [_, _|_]
    ->  map_list_to_pairs(content, Heads, Keyed),
        keysort(Keyed, Sorted),
        member(_-Head, Sorted)
    ;   Heads = [Head]
    ).

content(head(_, Found, Term, Truth, _), content(Key, Truth, Trust)) :-
    ( ground(Term) -> Key = Term ; copy_term(Term, Key), numbervars(Key, 0, _) ),
    arg(1, Found, Id),
    belief(Id, _, _, Trust).

%!  any_head(?Goal, -Found, -Term, -Truth, -Route): as head/5, in no set order.
any_head(Goal, Found, Term, Truth, Route) :-
    nonvar(Goal),
    nb_getval(view, view(Space, _, Filters)),
    keys(Space, Goal, Kind, Left, Right), term_hash(Space-Goal, Whole),
    % One key at a time: given two, SWI-Prolog may keep to an index that it built on the poorer one.
    (   Found = fixed(Id),
        (   nonvar(Whole) -> fixed(Whole, _, _, In, Id, Head, Term, Truth, Route)
        ;   nonvar(Left) -> fixed(_, Left, _, In, Id, Head, Term, Truth, Route)
        ;   nonvar(Right) -> fixed(_, _, Right, In, Id, Head, Term, Truth, Route)
        ;   fixed(_, _, _, In, Id, Head, Term, Truth, Route)
        ),
        In == Kind, Head = Goal
    ;   Found = general(Id),
        (   var(Right) -> general(_, Kind, Id, Head, Term, Truth, Route)
        ;   ( Key = Right ; term_hash(Kind, Key), Key \== Right ),
            general(Key, In, Id, Head, Term, Truth, Route), In == Kind
        ),
        unify_with_occurs_check(Head, Goal)
    ),
    visible(Filters, Id).

%!  own_strengths(+Function, -Own, -Ids): of the terms that a PLN function reads. Only trusted origins set them.
own_strengths(Function, Own, Ids) :-
    Function =.. [_|Terms],
    convlist(own_strength, Terms, Found),
    pairs_keys_values(Found, Listed, Own),
    sort(Listed, Ids).

own_strength(Term, Id-(Term-Truth)) :-
    ground(Term),
    findall(C-Truth-Id, ( stated(Term, Id, Truth), Truth = stv(_, C), belief(Id, _, _, trusted(_, _)) ), Stated),
    max_member(_-Truth-Id, Stated).

%!  has(+Feature): a symbol that heads some statement or its argument, or `[]` if links can meet in a middle term.
%
%   It only spares the search from rules that cannot apply, so a feature may outlast its belief.
has(Feature) :- nb_getval(view, view(_, Trie, _)), trie_lookup(Trie, Feature, _).

trie_of(Space, Trie) :- ( features(Space, Trie) -> true ; trie_new(Trie), assertz(features(Space, Trie)) ).

note(Head, Trie) :-
    (   compound(Head)
    ->  note_symbol(Head, Trie),
        forall(( arg(_, Head, Part), compound(Part) ), note_symbol(Part, Trie)),
        ( trie_lookup(Trie, [], _) -> true ; forall(plays(Head, Role, Term), note_role(Role, Term, Trie)) )
    ;   true
    ),
    ( Head = '-->'(Subject, _), nested_product(Subject) -> noted(nested(product), Trie) ; true ).

nested_product(Term) :- subsumes_term('×'(_, _), Term), arg(_, Term, Part), subsumes_term('×'(_, _), Part), !.

noted(Feature, Trie) :- ignore(trie_insert(Trie, Feature, 1)).

note_symbol(Term, Trie) :- compound_name_arity(Term, Name, _), noted(Name, Trie).

plays('-->'(Subject, Predicate), Role, Term) :- !,
    ( Role = subject, factor(Subject, Term), nonvar(Term) ; Role = predicate, factor(Predicate, Term) ).
plays(Head, subject, Term) :-
    compound_name_arity(Head, Name, _), \+ connective(Name),
    arg(_, Head, Term), nonvar(Term).

factor(Term, Factor) :-
    ( nonvar(Term), Term = '×'(A, B) -> ( factor(A, Factor) ; factor(B, Factor) ) ; Factor = Term ).

note_role(Role, Term, Trie) :-
    selectchk(Role, [subject, predicate], [Other]),
    (   ground(Term), \+ trie_lookup(Trie, Other-Term, _)
    ->  noted(Role-Term, Trie)
    ;   noted([], Trie)
    ).
