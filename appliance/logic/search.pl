:- module(search, [
    start/2, finish/0, explore/3, found/4, follow_chain/2, node/2, built_denial/2, term_of/2, edge/4,
    spent/1, joins/5, on_time/0
]).
:- encoding(utf8).

/** <module> Goal-directed search, best expectation first. It records which steps lead to which statements.

Each goal is worked on once, and whoever needs it waits for its answers, so cycles end. The values here only order
the work: weigh.pl computes those that are reported.

A slot is Ref-Truth, where Ref is a statement's node number or a belief's id. A goal's kind is one of:
  - full: all strong rules;
  - weak: the weak ones too;
  - short: no chains of links;
  - direct: only what can be taken out of one belief, on conditions that are direct too;
  - counter: only what could make the goal false.
*/

:- use_module(library(apply)).
:- use_module(library(heaps)).
:- use_module(library(lists)).
:- use_module(library(occurs)).
:- use_module(library(pairs)).
:- use_module(library(solution_sequences)).
:- use_module(library(terms), [term_size/2]).
:- use_module(comparison).
:- use_module(rules).
:- use_module(space).
:- use_module(truth).
:- set_prolog_flag(optimise, true).

grace(250).             % steps for which independent proofs are sought once the question is proved
least_depth(4).         % to which a goal is kept exact
symbols_a_step(16).     % a large statement costs several steps, so the budget bounds memory too

:- dynamic
    term_of/2,          % Node, Term
    built_denial/2,     % the plain Node of a denial, and the one that is built
    edge/4,             % Node, Rule, Refs, Truth
    answer/3,           % Goal, Term, Slot
    waiter/5,           % Goal, Term, Slot, Ops, Frame
    usable/5,           % Kind, Conclusion, Role, Premises, By: the joins that this space's beliefs could meet
    joins/5.            % Conclusion, Needs, Role, Premises, by(Logic, Rule, Function)

list_joins :-
    forall(( role(Rule, Role), Role \== opens, row(Logic, Premises, Term, Rule, Function),
             Rule-Function \== disjunction-sded ),      % plan/5 takes any part of an `or` in one step
           ( needs(Role, Premises, Needs), assertz(joins(Term, Needs, Role, Premises, by(Logic, Rule, Function))) )).

needs(builds, _, []) :- !.
needs(Role, Premises, Needs) :-
    findall(Name, ( member(Premise, Premises), compound(Premise), ( Part = Premise ; arg(_, Premise, Part) ),
                    compound(Part), compound_name_arity(Part, Name, _) ), Names),
    (   Role \== guesses, subsumes_term(['-->'(_, _), '-->'(_, _)], Premises)
    ->  sort([[]|Names], Needs)
    ;   sort(Names, Needs)
    ).
:- list_joins.

%   The state holds the trie of goals and nodes, the last id, the steps spent and allowed, the round, and when to stop.
start(Question, budget(Budget, Deadline)) :-
    nb_setval(deadline, Deadline),
    trie_new(Trie), nb_setval(search, state(Trie, 0, 0, Budget, 0, inf)),
    ( holds_any(denial) -> Denials = true ; Denials = false ),
    nb_setval(denials, Denials),
    forall(( joins(Term, Needs, Role, Premises, By), maplist(has, Needs), admits(Kind, Role, By),
             ( Role == objects -> Denials == true ; true ) ),
           assertz(usable(Kind, Term, Role, Premises, By))),
    least_depth(Least),
    once(( between(Least, inf, Depth), nb_setval(depth, Depth), blunted(Question, Depth, Same), Same == Question )).

finish :-
    nb_getval(search, state(Trie, _, _, _, _, _)), trie_destroy(Trie),
    retractall(term_of(_, _)), retractall(edge(_, _, _, _)), retractall(built_denial(_, _)),
    retractall(answer(_, _, _)), retractall(waiter(_, _, _, _, _)), retractall(usable(_, _, _, _, _)).

spent(Steps) :- nb_getval(search, State), arg(3, State, Steps).

%!  explore(+Goals, +Until, -Ending): Goals are Kind-Term; Until is `exhausted`, `proved` or steps(Count).
%
%   Ending is `complete`, `settled` if it stopped as told with work left, or `budget`.
explore(Goals, Until, Ending) :-
    nb_getval(search, State),
    ( Until = steps(Count) -> arg(3, State, Spent), Enough is Spent + Count ; Enough = inf ),
    nb_setarg(6, State, Enough),
    findall(-1.0-goal(Kind, Term, frame(Goal, 1.0, Until)),
            ( member(Kind-Term, Goals), goal(Kind, Term, Goal, new) ), Tasks),
    list_to_heap(Tasks, Agenda),
    % What was cut short must not be taken for finished: later goals start afresh, or have no budget left.
    catch(( spend, drain(Agenda, State, Ended) ), out_of_budget, Ended = budget),
    ( Ended == settled -> arg(5, State, Round), Next is Round + 1, nb_setarg(5, State, Next) ; true ),
    Ending = Ended.

%!  found(+Kind, +Term, -Answer, -Truth): an answer to a goal that has been explored.
found(Kind, Term, Answer, Truth) :- goal(Kind, Term, Goal, old), answer(Goal, Answer, _-Truth).

%!  follow_chain(+By, +Links): record the steps that join these believed links, each Id-Term-Truth, in their order.
follow_chain(By, [Id-Term-Truth|Links]) :-
    catch(ignore(foldl(extended(By), Links, Term-(Id-Truth), _)), out_of_budget, true).

extended(By, Id-Link-Truth, Term-Slot, Longer-Reached) :-
    joins(Longer, _, chains, [Term, Link], By), !,
    step(By, [Slot, Id-Truth], Longer, Reached).

drain(Agenda0, State, Ending) :-
    (   State = state(_, _, Spent, _, _, Enough), Enough \== inf, Spent > Enough
    ->  Ending = settled
    ;   get_from_heap(Agenda0, _, Task, Agenda1)
    ->  findall(New, perform(Task, New), Tasks),
        foldl(schedule, Tasks, Agenda1, Agenda),
        drain(Agenda, State, Ending)
    ;   Ending = complete
    ).

schedule(Priority-Task, Agenda0, Agenda) :- add_to_heap(Agenda0, Priority, Task, Agenda).

perform(goal(Kind, Term, Frame), Task) :-
    spend_on(Term),
    plan(Kind, Term, Slot, Ops, [yield(Term, Slot)]),
    run(Ops, Frame, Task).
perform(answer(frame(Goal, _, Until), Term, Slot), Task) :-
    Slot = _-Truth,
    news(Goal, Term, Truth, Trie, Key, Leaning),
    trie_insert(Trie, Key, Leaning),
    assertz(answer(Goal, Term, Slot)),
    ( Until == proved, verdict(Truth, true) -> wind_down ; true ),
    waiter(Goal, Wanted, Slot, Ops, Frame),
    spend, unify_with_occurs_check(Wanted, Term),
    run(Ops, Frame, Task).

%   A statement is passed on once, and once more if the other side could set off rules that the first did not.
news(Goal, Term, stv(F, C), Trie, Key, Leaning) :-
    nb_getval(search, state(Trie, _, _, _, _, _)),
    ( F =:= 1 -> Leaning = 2 ; F >= 0.5 -> Leaning = 1 ; F > 0 -> Leaning = -1 ; Leaning = -2 ),
    (   trie_lookup(Trie, Goal-Term, First)
    ->  First * Leaning < 0,
        ( C >= 0.5 -> true ; abs(First) =:= 2 ),
        Key = again(Goal, Term), \+ trie_lookup(Trie, Key, _)
    ;   Key = Goal-Term
    ).

wind_down :-
    nb_getval(search, State),
    grace(Grace),
    ( State = state(_, _, Spent, _, _, inf) -> Enough is Spent + Grace, nb_setarg(6, State, Enough) ; true ).

%!  plan(+Kind, +Term, -Slot, -Ops, +Rest): one way to reach a goal.
plan(_, Term, Slot, Ops, Rest) :-
    comparison(Term), !,
    computed(Term, Truth),
    Ops = [step(by(nal, arithmetic, computed(Truth)), [], Term, Slot)|Rest].
plan(Kind, Term, Slot, [open(Kind, Term, Slot)|Rest], Rest).
plan(Kind, Term, Slot, Ops, Rest) :-
    members(or, Term, Parts),
    Kind \== direct,
    Kind \== counter,
    member(Part, Parts),
    Ops = [need(Kind, Part, PartSlot, _), step(by(nal, disjunction, sded), [PartSlot], Term, Slot)|Rest].
plan(Kind, Term, Slot, Ops, Rest) :-
    usable(Kind, Conclusion, Role, Premises, By),
    \+ Conclusion \= Term,
    pairs_keys_values(Pairs, Premises, Slots),
    ( Kind == counter -> Inner = full ; Inner = Kind ),
    order(Role, Conclusion, Term, Inner, Pairs, Ops, [step(By, Slots, Term, Slot)|Rest]).

admits(weak, _, _).
admits(full, Role, _) :- Role \== guesses.
admits(short, Role, _) :- \+ memberchk(Role, [guesses, chains, objects]).
admits(counter, Role, by(_, _, Function)) :- Role \== guesses, \+ affirms(Function).

%   A chain grows from its known end by one link at a time, so it costs one step for each link in reach.
%   Where anything is denied, it is always joined from its subject on, so that each class on the way can object.
order(chains, Conclusion, Term, _, Pairs, Ops, Rest) :-
    arg(1, Conclusion, From), arg(2, Conclusion, To),
    select(Near-NearSlot, Pairs, [Far-FarSlot]), contains_var(From, Near), !,
    Conclusion = Term,
    (   ( nonvar(From) ; var(To) )
    ->  Ops = [need(full, Near, NearSlot, _), open(onward, Far, FarSlot)|Rest]
    ;   nb_getval(denials, true)
    ->  Ops = [open(full, Far, FarSlot), need(full, Near, NearSlot, FarSlot)|Rest]
    ;   Ops = [need(full, Far, FarSlot, _), open(full, Near, NearSlot)|Rest]
    ).
%   An objection is recorded for the weighing. It is no answer, so the plan ends with its step.
order(objects, Term, Term, _, [Member-MemberSlot, Class-ClassSlot], Ops, [Step|_]) :-
    Belongs = need(full, Member, MemberSlot, _),
    (   arg(1, Term, From), nonvar(From), arg(2, Term, To), var(To)
    ->  Ops = [Belongs, open(onward, Class, ClassSlot), against(ClassSlot), Step, stop]
    ;   Ops = [open(onward, Class, ClassSlot), against(ClassSlot), Belongs, Step, stop]
    ).
order(carries, Term, Term, Outer, [Main-MainSlot, Link-LinkSlot], Ops, Rest) :-
    ( Outer == short -> Kind = short ; Kind = full ),
    ( Link = '-->'(_, _) -> Along = need(short, Link, LinkSlot, _) ; Along = open(full, Link, LinkSlot) ),
    (   ( var(Main) ; anchored(Link) )
    ->  Ops = [Along, need(Kind, Main, MainSlot, LinkSlot)|Rest]
    ;   Ops = [need(Kind, Main, MainSlot, _), Along|Rest]
    ).
order(builds, Term, Term, Kind, Pairs, Ops, Rest) :-
    foldl(needed(Kind), Pairs, Ops, Rest).
order(guesses, Term, Term, Kind, Pairs, Ops, Rest) :-
    (   Pairs = [Effect-EffectSlot, '==>'(Cause, Then)-RuleSlot], Cause == Term
    ->  Ops = [open(full, '==>'(Cause, Then), RuleSlot), need(Kind, Effect, EffectSlot, RuleSlot)|Rest]
    ;   ( Pairs = [First-_|_], anchored(First) -> Ordered = Pairs ; reverse(Pairs, Ordered) ),
        foldl(needed(full), Ordered, Ops, Rest)
    ).

needed(Kind, Term-Slot, [need(Kind, Term, Slot, _)|Rest], Rest).

anchored(Term) :- compound(Term), arg(_, Term, Part), ground(Part), !.

%!  run(+Ops, +Frame, -Task): carry a plan on until it must wait or has an answer.
run([Op|Ops], Frame, Task) :- run(Op, Ops, Frame, Task).

run(open(Kind, Goal, Slot), Ops, Frame, Task) :-
    head(Goal, Found, Term, Truth, Route),
    arg(1, Found, Id),
    (   Route \== []
    ->  ( Kind == counter -> last(Route, Row), opening_function(Row, Function), \+ affirms(Function) ; true ),
        conditions(Kind, Found, Inner),
        run(follow(Route, Inner, Term, Id-Truth, Slot), Ops, Frame, Task)
    ;   Found = general(_), belief(Id, General, _, _), \+ alike(General, Goal)
    ->  run(step(by(nal, instance, same), [Id-Truth], Goal, Slot), Ops, Frame, Task)
    ;   Slot = Id-Truth,
        run(Ops, Frame, Task)
    ).
run(follow([], _, _, Slot, Slot), Ops, Frame, Task) :-
    run(Ops, Frame, Task).
run(follow([Row|Route], Kind, Term, Held, Slot), Ops, Frame, Task) :-
    opening(Row, Term, Minors, Next, By),
    Onward = [step(By, Slots, Next, Reached), follow(Route, Kind, Next, Reached, Slot)|Ops],
    (   Minors = [Minor]
    ->  Slots = [Given, Held],
        (   By = by(_, detachment, _), nonvar(Minor), Minor = '∧'(_, _), Term = '==>'(Minor, _)
        ->  Inner = direct      % Unless it is believed whole, it is discharged part by part.
        ;   Inner = Kind
        ),
        ( Inner == direct -> \+ \+ any_head(Minor, _, _, _, _) ; true ),
        run(need(Inner, Minor, Given, Held), Onward, Frame, Task)
    ;   Slots = [Held],
        run(Onward, Frame, Task)
    ).
run(need(Kind, Term, Slot, Held), Ops, Frame, Task) :-
    nonvar(Term), \+ nests_products(Term),
    blunted(Term, Sought),
    goal(Kind, Sought, Goal, Age),
    assertz(waiter(Goal, Term, Slot, Ops, Frame)),
    (   Age == new
    ->  arg(2, Frame, Outer),
        ( nonvar(Held) -> Held = _-Truth, firmness(Truth, Firmness), Weight is Outer * Firmness ; Weight = Outer ),
        Priority is -Weight,
        Task = Priority-goal(Kind, Sought, frame(Goal, Weight, exhausted))
    ;   answer(Goal, Answer, Slot),
        spend, unify_with_occurs_check(Term, Answer),
        run(Ops, Frame, Task)
    ).
run(step(By, Slots, Term, Slot), Ops, Frame, Task) :-
    step(By, Slots, Term, Slot),
    run(Ops, Frame, Task).
run(against(_-Truth), Ops, Frame, Task) :-
    side(Truth, against),
    run(Ops, Frame, Task).
run(stop, _, _, _) :-
    fail.
run(yield(Term, Slot), _, Frame, Priority-answer(Frame, Term, Slot)) :-
    Frame = frame(Goal, Weight, _),
    Slot = _-Truth,
    news(Goal, Term, Truth, _, _, _),
    firmness(Truth, Firmness),
    Priority is -Weight * Firmness.

step(by(Logic, Rule, Function), Slots, Term, Node-Truth) :-
    spend_on(Term),
    \+ self_link(Term), \+ nests_products(Term),
    pairs_keys_values(Slots, Refs, Truths),
    ( compound(Function) -> own_strengths(Function, Own, _) ; Own = [] ),
    valued(Logic, Function, Own, Truths, Truth),
    Truth \== inconsistent,
    ( Rule == denial -> denial_node(Term, Node) ; node(Term, Node) ),
    assertz(edge(Node, Rule, Refs, Truth)).

%   A rule about $x is applied in full to the subject in question. Doing so for each class that a chain passes
%   through would cost the square of the chain's reach, so there its conditions must hold without chains.
conditions(onward, general(_), direct) :- !.
conditions(Kind, _, Kind) :- memberchk(Kind, [direct, weak]), !.
conditions(_, _, full).

%   A rule such as (p (f $x)) ⇒ (p $x) makes goals grow without end. Asking for any term in place of a deep one
%   loses no answer, and leaves only so many goals.
blunted(Term, Blunt) :-
    nb_getval(depth, Depth),
    term_size(Term, Cells),
    (   Cells =< Depth + Depth      % Each level takes two cells or more, so none is too deep.
    ->  Blunt = Term
    ;   blunted(Term, Depth, Blunt)
    ).

blunted(Term, Depth, Blunt) :-
    (   \+ compound(Term) -> Blunt = Term
    ;   Depth =:= 0 -> true
    ;   compound_name_arguments(Term, Name, Parts),
        ( nb_getval(depth, Depth), connective(Name) -> Less = Depth ; Less is Depth - 1 ),
        blunted_each(Parts, Less, Blunts),
        compound_name_arguments(Blunt, Name, Blunts)
    ).

blunted_each([], _, []).
blunted_each([Part|Parts], Depth, [Blunt|Blunts]) :- blunted(Part, Depth, Blunt), blunted_each(Parts, Depth, Blunts).

%   A rule about $x fits a pair too, and would then ask about pairs of pairs, of which nothing is believed.
nests_products('-->'(Subject, _)) :- nested_product(Subject), \+ has(nested(product)).

goal(Kind, Term, Goal, Age) :-
    nb_getval(search, State),
    State = state(Trie, _, _, _, Round, _),
    (   trie_lookup(Trie, goal(Round, Kind, Term), Goal)
    ->  Age = old
    ;   Age = new, next_id(State, Goal), trie_insert(Trie, goal(Round, Kind, Term), Goal)
    ).

node(Term, Node) :- keyed_node(node(Term), Term, Node).

%   (not A) has two nodes. The plain one holds what denies A, and so leads to A. The other is built from all that is
%   known of A, and is the one that meets a condition.
denial_node(Term, Node) :-
    keyed_node(denial(Term), Term, Node),
    node(Term, Plain),
    ( built_denial(Plain, _) -> true ; assertz(built_denial(Plain, Node)) ).

keyed_node(Key, Term, Node) :-
    nb_getval(search, State),
    arg(1, State, Trie),
    (   trie_lookup(Trie, Key, Node)
    ->  true
    ;   next_id(State, Node), trie_insert(Trie, Key, Node), assertz(term_of(Node, Term))
    ).

next_id(State, Id) :- arg(2, State, Last), Id is Last + 1, nb_setarg(2, State, Id).

spend :-
    nb_getval(search, State),
    State = state(_, _, Before, Budget, _, _),
    ( Before /\ 1023 =:= 1023 -> on_time ; true ),
    (   Before < Budget
    ->  Spent is Before + 1, nb_setarg(3, State, Spent)
    ;   throw(out_of_budget)
    ).

%!  on_time: throws `out_of_time` once the deadline has passed. That ends the whole question, with no answer.
on_time :-
    get_time(Now),
    nb_getval(deadline, Deadline),
    ( Now < Deadline -> true ; throw(out_of_time) ).

spend_on(Term) :-
    spend,
    symbols_a_step(Each), term_size(Term, Cells),
    (   Cells =< Each + Each
    ->  true
    ;   forall(( call_nth(sub_term(_, Term), Nth), Nth mod Each =:= 0 ), spend)
    ).
