//! Orders and dominators of directed graphs whose nodes are small integers.

/// The nodes that `entry` reaches, each before its successors except around cycles. Of two successors, the last
/// comes first.
pub(crate) fn reverse_postorder<I: Iterator<Item = usize>>(
    count: usize,
    entry: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut seen = vec![false; count];
    let mut order = Vec::with_capacity(count);
    let mut stack = vec![(entry, successors(entry))];
    seen[entry] = true;
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&next| !seen[next]) {
            Some(next) => {
                seen[next] = true;
                stack.push((next, successors(next)));
            }
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The immediate dominator of each node of `order`, a reverse postorder, by Cooper, Harvey and Kennedy's iteration.
/// Other nodes get the entry.
pub(crate) fn immediate_dominators<I: Iterator<Item = usize>>(
    count: usize,
    order: &[usize],
    predecessors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut rank = vec![usize::MAX; count];
    order.iter().enumerate().for_each(|(index, &node)| rank[node] = index);
    let mut parent = vec![None; count];
    parent[order[0]] = Some(order[0]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &node in &order[1..] {
            let found = predecessors(node).filter(|&from| parent[from].is_some()).reduce(|mut a, mut b| {
                while a != b {
                    let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                    *later = parent[*later].unwrap_or(order[0]);
                }
                a
            });
            changed |= std::mem::replace(&mut parent[node], found) != found;
        }
    }
    parent.into_iter().map(|node| node.unwrap_or(order[0])).collect()
}

/// A tree that grows by leaves, numbered as they come, with ancestor queries in logarithmic time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<TreeNode>,
}

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: usize,
    /// A farther ancestor, at a skew-binary distance.
    jump: usize,
    depth: usize,
}

impl Tree {
    /// Adds a child of the nearest common ancestor of some nodes. With none it adds the root.
    pub(crate) fn push(&mut self, below: impl Iterator<Item = usize>) {
        let node = below.reduce(|a, b| self.common_ancestor(a, b)).map_or(TreeNode::default(), |parent| {
            let near = self.nodes[parent];
            let far = self.nodes[near.jump];
            let even = near.depth - far.depth == far.depth - self.nodes[far.jump].depth;
            TreeNode { parent, jump: if even { far.jump } else { parent }, depth: near.depth + 1 }
        });
        self.nodes.push(node);
    }

    pub(crate) fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    fn climb(&self, mut node: usize, depth: usize) -> usize {
        while self.nodes[node].depth > depth {
            let TreeNode { parent, jump, .. } = self.nodes[node];
            node = if self.nodes[jump].depth >= depth { jump } else { parent };
        }
        node
    }

    /// Whether `node` is `ancestor` or below it.
    pub(crate) fn contains(&self, ancestor: usize, node: usize) -> bool {
        ancestor == 0 || self.climb(node, self.nodes[ancestor].depth) == ancestor
    }

    fn common_ancestor(&self, a: usize, b: usize) -> usize {
        let (mut a, mut b) = (self.climb(a, self.nodes[b].depth), self.climb(b, self.nodes[a].depth));
        while a != b {
            let (x, y) = (self.nodes[a], self.nodes[b]);
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }
}
