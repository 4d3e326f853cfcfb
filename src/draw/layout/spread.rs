//! Spreads each layer out: every vertex as near its neighbours as the gaps allow.

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use super::layers::{Layered, Role, Vertex};
use super::{ACROSS, PADDING, Sizes};
use crate::draw::{Direction, Drawing};

/// Vertices moved, over all sweeps: a large picture gets fewer of them.
const WORK: usize = 2_000_000;

/// Where each vertex's centre lies across its layer.
pub(super) fn spread(graph: &Layered, drawing: &Drawing, sizes: &Sizes) -> Vec<f64> {
    let mut places = vec![0.0; graph.vertices.len()];
    let sweeps = (WORK / places.len().max(1)).clamp(10, 160);
    for sweep in 0..sweeps {
        let mut layers: Vec<_> = graph.layers.iter().collect();
        if sweep % 2 == 1 {
            layers.reverse();
        }
        for layer in layers {
            settle(graph, layer, &mut places, 2 * sweep >= sweeps);
        }
    }
    straighten_borders(graph, drawing, sizes, &mut places);
    let starts = graph.vertices.iter().zip(&places).map(|(vertex, place)| place - vertex.before);
    let least = starts.fold(f64::INFINITY, f64::min);
    places.into_iter().map(|place| place - least).collect()
}

/// The least distance between the centres of two vertices that stand side by side.
fn distance(left: &Vertex, right: &Vertex) -> f64 {
    let gap = match (left.role, right.role) {
        (Role::Node, Role::Node) => 22.0,
        (Role::Opening, _) | (_, Role::Closing) => PADDING,
        _ => 16.0,
    };
    left.after + gap + right.before
}

/// The best places for one layer, by pooling adjacent violators (isotonic regression). Least
/// squares centre a parent over its children; weighting near neighbours more then `straightens`.
fn settle(graph: &Layered, layer: &[usize], places: &mut [f64], straightens: bool) {
    struct Pool {
        weight: f64,
        sum: f64,
        count: usize,
    }
    let mut pools: Vec<Pool> = Vec::new();
    let mut offsets = Vec::with_capacity(layer.len());
    for (index, &own) in layer.iter().enumerate() {
        let vertex = &graph.vertices[own];
        let offset = index
            .checked_sub(1)
            .map_or(0.0, |left| offsets[left] + distance(&graph.vertices[layer[left]], vertex));
        offsets.push(offset);
        let (mut weight, mut sum) = (1e-4, 1e-4 * if straightens { places[own] } else { 0.0 });
        for &other in vertex.neighbours.iter().flatten() {
            let pull = match (vertex.role, graph.vertices[other].role) {
                (Role::Node, Role::Node) => 1.0,
                (Role::Node, _) | (_, Role::Node) => 1.5,
                _ => 6.0,
            };
            let slack =
                if straightens { 1.0 + (places[other] - places[own]).abs() / 2.0 } else { 1.0 };
            weight += pull / slack;
            sum += pull / slack * places[other];
        }
        let inward = match vertex.role {
            Role::Opening => 3.0,
            Role::Closing => -3.0,
            _ => 0.0,
        };
        let mut pool = Pool { weight, sum: sum - weight * offset + inward, count: 1 };
        while let Some(left) = pools.pop_if(|left| left.sum / left.weight > pool.sum / pool.weight)
        {
            pool = Pool {
                weight: left.weight + pool.weight,
                sum: left.sum + pool.sum,
                count: left.count + pool.count,
            };
        }
        pools.push(pool);
    }
    let starts =
        pools.iter().flat_map(|pool| std::iter::repeat_n(pool.sum / pool.weight, pool.count));
    for ((&vertex, offset), start) in layer.iter().zip(offsets).zip(starts) {
        places[vertex] = start + offset;
    }
}

/// Gives each border one place in all its layers. Pushing everything one way makes room for that,
/// and so does pushing it the other way, so the mean of the two does too.
fn straighten_borders(graph: &Layered, drawing: &Drawing, sizes: &Sizes, places: &mut [f64]) {
    let count = places.len();
    let unknown = |vertex: usize| match graph.vertices[vertex] {
        Vertex { role: Role::Opening, cluster: Some(cluster), .. } => count + 2 * cluster,
        Vertex { role: Role::Closing, cluster: Some(cluster), .. } => count + 2 * cluster + 1,
        _ => vertex,
    };
    let mut wanted = vec![(0.0, 0.0_f64); count + 2 * drawing.clusters.len()];
    for (vertex, place) in places.iter().enumerate() {
        let (sum, members) = &mut wanted[unknown(vertex)];
        (*sum, *members) = (*sum + place, *members + 1.0);
    }
    let mut gaps = DiGraph::<(), f64, usize>::default();
    wanted.iter().for_each(|_| _ = gaps.add_node(()));
    for pair in graph.layers.iter().flat_map(|layer| layer.windows(2)) {
        let least = distance(&graph.vertices[pair[0]], &graph.vertices[pair[1]]);
        gaps.add_edge(unknown(pair[0]).into(), unknown(pair[1]).into(), least);
    }
    for (cluster, title) in
        sizes.titles.iter().enumerate().filter(|_| drawing.direction == Direction::Down)
    {
        let opening = count + 2 * cluster;
        gaps.add_edge(opening.into(), (opening + 1).into(), title[ACROSS] + 2.0 * PADDING);
    }

    let order = toposort(&gaps, None).expect("clusters stand in one order in every layer");
    let mut pushed: Vec<_> = wanted.iter().map(|(sum, members)| sum / members.max(1.0)).collect();
    let mut pulled = pushed.clone();
    for gap in order.iter().flat_map(|&left| gaps.edges(left)) {
        let (left, right) = (gap.source().index(), gap.target().index());
        pushed[right] = pushed[right].max(pushed[left] + gap.weight());
    }
    for gap in order.iter().rev().flat_map(|&left| gaps.edges(left)) {
        let (left, right) = (gap.source().index(), gap.target().index());
        pulled[left] = pulled[left].min(pulled[right] - gap.weight());
    }
    for (vertex, place) in places.iter_mut().enumerate() {
        *place = (pushed[unknown(vertex)] + pulled[unknown(vertex)]) / 2.0;
    }
}
