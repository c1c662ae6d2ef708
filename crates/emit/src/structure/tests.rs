//! A structure must take the same path through the blocks as its graph does.

use clarify_ir::{Builder, Linkage, Op, Query, Type};
use clarify_opt as opt;
use fastrand::Rng;

use super::*;

/// A path is followed for this many blocks.
const STEPS: usize = 60;

/// Each block gets the successors at its index.
fn graph(successors: &[Vec<usize>]) -> Function {
    let mut function = Function::new("f", Linkage::Exported, &[Type::Bool], &[]);
    let (entry, condition) = (function.entry, function.params()[0]);
    let blocks: Vec<Block> = successors.iter().map(|_| function.add_block()).collect();
    Builder::new(&mut function, entry).jump(blocks[0]);
    for (&block, targets) in blocks.iter().zip(successors) {
        let mut builder = Builder::new(&mut function, block);
        builder.value(Op::Query(Query::GlobalId, 0), &[], Type::I64);
        match targets[..] {
            [] => builder.ret(&[]),
            [only] => builder.jump(blocks[only]),
            [first, second, ..] => builder.branch(condition, blocks[first], blocks[second]),
        }
    }
    function
}

fn path_of_graph(function: &Function, mut choices: Rng) -> Vec<Block> {
    let next = |&block: &Block| match function.blocks[block].terminator.edges() {
        [first, second] => Some(if choices.bool() { first.target } else { second.target }),
        edges => Some(edges.first()?.target),
    };
    std::iter::successors(Some(function.entry), next).take(STEPS).collect()
}

/// Runs statements as C would.
struct Walk<'a> {
    told_apart: &'a EntitySet<Block>,
    choices: Rng,
    target: Option<Block>,
    path: Vec<Block>,
}

impl Walk<'_> {
    /// Gives the jump that ended them, if one did.
    fn run<'f>(&mut self, statements: &'f [Statement<'f>]) -> Option<&'f Statement<'f>> {
        statements.iter().find_map(|statement| match statement {
            _ if self.path.len() == STEPS => Some(&Statement::Return),
            &Statement::Run(block) => {
                self.path.push(block);
                None
            }
            Statement::Take(edge) => {
                self.target = Some(edge.target).filter(|&it| self.told_apart.contains(it)).or(self.target);
                None
            }
            Statement::If(test, then, otherwise) => {
                let holds = match *test {
                    Test::Is(_, expected) => self.choices.bool() == expected,
                    Test::HeadsFor(block) => self.target == Some(block),
                };
                self.run(if holds { then } else { otherwise })
            }
            Statement::Loop(_, body) => loop {
                match self.run(body).expect("a loop's body ends in a jump") {
                    Statement::Continue => {}
                    Statement::Break => break None,
                    other => break Some(other),
                }
            },
            jump => Some(jump),
        })
    }
}

/// Lists the blocks as they are placed, and gives the depth of nesting.
fn survey(statements: &[Statement], placed: &mut Vec<Block>) -> usize {
    let depth = |statement: &Statement| match statement {
        Statement::If(_, then, otherwise) => 1 + survey(then, placed).max(survey(otherwise, placed)),
        Statement::Loop(_, body) => 1 + survey(body, placed),
        &Statement::Run(block) => {
            placed.push(block);
            0
        }
        _ => 0,
    };
    statements.iter().map(depth).max().unwrap_or(0)
}

/// Gives the depth of nesting.
fn check(function: &Function) -> usize {
    let cfg = Cfg::new(function);
    let Structure { body, told_apart } = structure(function, &cfg);
    let does_something = |block: &Block| {
        let data = &function.blocks[*block];
        !data.insts.is_empty() || !data.terminator.edges().is_empty()
    };
    for seed in 0..12 {
        let mut walk = Walk { told_apart: &told_apart, choices: Rng::with_seed(seed), target: None, path: Vec::new() };
        walk.run(&body);
        let mut expected = path_of_graph(function, Rng::with_seed(seed));
        expected.retain(does_something);
        assert_eq!(walk.path, expected, "{function}");
    }
    let mut placed = Vec::new();
    let depth = survey(&body, &mut placed);
    placed.sort_by_key(|&block| cfg.position(block));
    assert!(placed.into_iter().eq(cfg.order.iter().copied().filter(does_something)), "not placed once: {function}");
    depth
}

#[test]
fn random_graphs_keep_their_paths() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(2..20);
        let mut successors = |from: usize| {
            let edges = if from + 1 == count { 0 } else { [0, 1, 1, 2, 2, 2, 2, 2][rng.usize(..8)] };
            // Most edges lead forwards.
            let mut target = || match rng.u8(..4) {
                0 => rng.usize(..count),
                _ => rng.usize(from + 1..count.min(from + 5)),
            };
            (0..edges).map(|_| target()).collect()
        };
        let mut function = graph(&(0..count).map(&mut successors).collect::<Vec<_>>());
        if !crate::plan::is_reducible(&function) {
            opt::canonicalise_loops(&mut function);
        }
        check(&function);
    }
}

#[test]
fn long_chains_nest_no_deeper_than_the_limit() {
    const LINKS: usize = 400;
    let end = 2 * LINKS;
    // Test 2n leads to arm 2n + 1, or to the next test.
    let chain = |arm: &dyn Fn(usize) -> Vec<usize>| {
        let links = (0..LINKS).flat_map(|link| [vec![2 * link + 1, 2 * link + 2], arm(link)]);
        check(&graph(&links.chain([vec![]]).collect::<Vec<_>>()))
    };
    // A block at the deepest level still has its own branch.
    assert!(chain(&|_| vec![end]) <= DEEPEST + 1, "else if");
    assert!(chain(&|link| vec![end.min(2 * link + 3)]) <= DEEPEST + 1, "cases that fall through");
    assert_eq!(chain(&|_| vec![]), 1, "early returns");
    assert_eq!(chain(&|link| vec![2 * link + 2]), 1, "one `if` after another");
}
