//! Puts the nodes in layers, and adds the vertices of edges and of clusters' borders.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{ACROSS, ALONG, LABEL_GAP, LOOP, Sizes};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::draw::{Direction, Drawing};

const TOO_LARGE: Code = Code::failure("E0803");
const MOST_VERTICES: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Node,
    Bend,
    /// The two sides of the vertex's cluster.
    Opening,
    Closing,
}

pub(super) struct Vertex {
    pub role: Role,
    pub layer: usize,
    pub cluster: Option<usize>,
    /// The room that it needs on each side of its centre, and along the edges.
    pub before: f64,
    pub after: f64,
    pub thickness: f64,
    /// The length of its loops' labels, which stand one after another.
    pub loop_labels: f64,
    /// Its neighbours in the previous layer and in the next.
    pub neighbours: [Vec<usize>; 2],
}

/// The vertices of one edge, from the earlier layer to the later. Empty for a loop.
#[derive(Default)]
pub(super) struct Chain {
    pub vertices: Vec<usize>,
    pub labelled: usize,
}

pub(super) struct Layered {
    /// The drawing's nodes come first.
    pub vertices: Vec<Vertex>,
    pub layers: Vec<Vec<usize>>,
    pub chains: Vec<Chain>,
    /// Each cluster's first and last layer.
    pub extents: Vec<Option<(usize, usize)>>,
}

impl Layered {
    pub fn of(drawing: &Drawing, sizes: &Sizes) -> Result<Self, Diagnostic> {
        // Labels have layers of their own, between those of the nodes.
        let stride = 1 + usize::from(drawing.edges.iter().any(|edge| !edge.label.is_empty()));
        let layers: Vec<_> = ranks(drawing).into_iter().map(|rank| rank * stride).collect();
        let mut extents = vec![None; drawing.clusters.len()];
        for (node, &layer) in drawing.nodes.iter().zip(&layers) {
            for cluster in drawing.around(node.cluster) {
                let (first, last) = extents[cluster].unwrap_or((layer, layer));
                extents[cluster] = Some((first.min(layer), last.max(layer)));
            }
        }
        let bends = drawing.edges.iter().map(|edge| layers[edge.from].abs_diff(layers[edge.to]));
        let borders = extents.iter().flatten().map(|(first, last)| 2 * (last - first + 1));
        if bends.chain(borders).sum::<usize>() + layers.len() > MOST_VERTICES {
            let (nodes, edges) =
                (counted(layers.len(), "node"), counted(drawing.edges.len(), "edge"));
            let problem = TOO_LARGE.message(format!("{nodes} and {edges} are too many to lay out"));
            return Err(problem.hint("pass `--emit dot`, and draw that with Graphviz's `sfdp`"));
        }

        let count = layers.iter().max().map_or(0, |last| last + 1);
        let mut graph = Self {
            vertices: Vec::new(),
            layers: vec![Vec::new(); count],
            chains: Vec::new(),
            extents,
        };
        for ((node, size), layer) in drawing.nodes.iter().zip(&sizes.nodes).zip(layers) {
            let vertex = graph.add(Role::Node, layer, node.cluster, None);
            let vertex = &mut graph.vertices[vertex];
            (vertex.before, vertex.after) = (size[ACROSS] / 2.0, size[ACROSS] / 2.0);
            vertex.thickness = size[ALONG];
        }
        (0..drawing.edges.len()).for_each(|edge| graph.add_edge(drawing, sizes, edge));
        (0..drawing.clusters.len()).for_each(|cluster| graph.add_borders(drawing, sizes, cluster));
        Ok(graph)
    }

    fn add(
        &mut self,
        role: Role,
        layer: usize,
        cluster: Option<usize>,
        previous: Option<usize>,
    ) -> usize {
        let (before, after, thickness, loop_labels, neighbours) = Default::default();
        self.vertices.push(Vertex {
            role,
            layer,
            cluster,
            before,
            after,
            thickness,
            loop_labels,
            neighbours,
        });
        let added = self.vertices.len() - 1;
        self.layers[layer].push(added);
        previous.into_iter().for_each(|previous| self.join(previous, added));
        added
    }

    fn join(&mut self, earlier: usize, later: usize) {
        self.vertices[earlier].neighbours[1].push(later);
        self.vertices[later].neighbours[0].push(earlier);
    }

    fn add_edge(&mut self, drawing: &Drawing, sizes: &Sizes, index: usize) {
        let (edge, label) = (&drawing.edges[index], sizes.labels[index]);
        let mut chain = Chain::default();
        if edge.from == edge.to {
            let node = &mut self.vertices[edge.from];
            node.after = node.after.max(node.before + LOOP + LABEL_GAP + label[ACROSS]);
            node.loop_labels += label[ALONG];
            node.thickness = node.thickness.max(node.loop_labels);
            return self.chains.push(chain);
        }
        let mut ends = [edge.from, edge.to];
        ends.sort_by_key(|&end| self.vertices[end].layer);
        let [first, last] = ends.map(|end| self.vertices[end].layer);
        // An edge stays in its ends' clusters as long as they last, but not in one that it starts at.
        let from = edge
            .from_cluster
            .map_or(drawing.nodes[edge.from].cluster, |left| drawing.clusters[left].parent);
        let mut clusters: Vec<_> =
            drawing.around(from).chain(drawing.around(drawing.nodes[edge.to].cluster)).collect();
        clusters.sort_unstable_by(|first, second| second.cmp(first));
        chain.vertices.push(ends[0]);
        for layer in first + 1..last {
            let spans = |cluster: &usize| {
                self.extents[*cluster].is_some_and(|(first, last)| (first..=last).contains(&layer))
            };
            let bend = self.add(
                Role::Bend,
                layer,
                clusters.iter().copied().find(spans),
                chain.vertices.last().copied(),
            );
            chain.vertices.push(bend);
        }
        self.join(chain.vertices[chain.vertices.len() - 1], ends[1]);
        chain.vertices.push(ends[1]);
        if !edge.label.is_empty() {
            chain.labelled = chain.vertices[((last - first - 1) / 2) | 1];
            let bend = &mut self.vertices[chain.labelled];
            (bend.after, bend.thickness) = (label[ACROSS] + LABEL_GAP, label[ALONG]);
        }
        self.chains.push(chain);
    }

    fn add_borders(&mut self, drawing: &Drawing, sizes: &Sizes, cluster: usize) {
        let Some((first, last)) = self.extents[cluster] else { return };
        for role in [Role::Opening, Role::Closing] {
            let mut previous = None;
            for layer in first..=last {
                let border = self.add(role, layer, Some(cluster), previous);
                if role == Role::Opening && drawing.direction == Direction::Right {
                    self.vertices[border].after = sizes.titles[cluster][ACROSS];
                }
                previous = Some(border);
            }
        }
    }
}

/// Edges lead to higher ranks. Within a cycle, they are taken to lead away from the first node.
fn ranks(drawing: &Drawing) -> Vec<usize> {
    let count = drawing.nodes.len();
    let mut graph = DiGraph::<(), (), usize>::default();
    (0..count).for_each(|_| _ = graph.add_node(()));
    let mut successors = vec![Vec::new(); count];
    for edge in &drawing.edges {
        graph.add_edge(edge.from.into(), edge.to.into(), ());
        successors[edge.from].push(edge.to);
    }
    let mut found = vec![usize::MAX; count];
    let mut clock = 0..;
    for root in 0..count {
        let mut waiting = VecDeque::from([root]);
        while let Some(node) = waiting.pop_front() {
            if found[node] == usize::MAX {
                found[node] = clock.next().unwrap_or_default();
                waiting.extend(&successors[node]);
            }
        }
    }
    let mut order = Vec::new();
    for mut component in kosaraju_scc(&graph).into_iter().rev() {
        component.sort_by_key(|node| found[node.index()]);
        order.extend(component.iter().map(|node| node.index()));
    }
    let mut place = vec![0; count];
    order.iter().enumerate().for_each(|(index, &node)| place[node] = index);

    let mut neighbours = vec![[Vec::new(), Vec::new()]; count];
    for edge in drawing.edges.iter().filter(|edge| edge.from != edge.to) {
        let mut ends = [edge.from, edge.to];
        ends.sort_by_key(|&end| place[end]);
        neighbours[ends[0]][1].push(ends[1]);
        neighbours[ends[1]][0].push(ends[0]);
    }
    let mut ranks = vec![0; count];
    for &node in &order {
        ranks[node] =
            neighbours[node][0].iter().map(|&earlier| ranks[earlier] + 1).max().unwrap_or(0);
    }
    // A node with more edges out than in shortens them by moving on.
    for &node in
        order.iter().rev().filter(|&&node| neighbours[node][1].len() > neighbours[node][0].len())
    {
        ranks[node] = neighbours[node][1].iter().map(|&later| ranks[later] - 1).min().unwrap_or(0);
    }
    ranks
}
