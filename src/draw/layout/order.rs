//! Orders each layer by the barycentres of its vertices' neighbours, keeping clusters together.

use indexmap::IndexMap;

use super::layers::{Layered, Role};
use crate::draw::Drawing;

const SWEEPS: usize = 24;

pub(super) fn untangle(graph: &mut Layered, drawing: &Drawing) {
    // A depth-first order has no crossings in a tree, and keeps its children as they were given.
    let mut keys = depth_first(graph);
    let mut best = (usize::MAX, Vec::new());
    for sweep in 0..=SWEEPS {
        let clusters = cluster_keys(graph, drawing, &keys);
        let side = 1 - sweep % 2;
        let mut layers: Vec<_> = (0..graph.layers.len()).collect();
        if side == 1 {
            layers.reverse();
        }
        for layer in layers {
            let mut vertices = std::mem::take(&mut graph.layers[layer]);
            for &vertex in vertices.iter().filter(|_| sweep > 0) {
                let neighbours = &graph.vertices[vertex].neighbours[side];
                if !neighbours.is_empty() {
                    keys[vertex] = mean(neighbours.iter().map(|&other| keys[other]));
                }
            }
            // Ties fall the other way now and then, to get out of a rut.
            if sweep % 4 == 3 {
                vertices.reverse();
            }
            let vertices =
                Sorter { graph, drawing, keys: &keys, clusters: &clusters }.sorted(vertices, None);
            for (index, &vertex) in vertices.iter().enumerate() {
                keys[vertex] = (index as f64 + 0.5) / vertices.len() as f64;
            }
            graph.layers[layer] = vertices;
        }
        let count = crossings(graph);
        if count < best.0 {
            best = (count, graph.layers.clone());
        }
        if count == 0 {
            break;
        }
    }
    graph.layers = best.1;
    swap_neighbours(graph);
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.fold((0.0, 0.0_f64), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn depth_first(graph: &Layered) -> Vec<f64> {
    let mut keys = vec![-1.0; graph.vertices.len()];
    let is_root = |vertex: &usize| graph.vertices[*vertex].neighbours[0].is_empty();
    let mut waiting: Vec<_> = (0..keys.len()).rev().filter(is_root).collect();
    let mut clock = 0.0;
    while let Some(vertex) = waiting.pop() {
        if keys[vertex] < 0.0 {
            (keys[vertex], clock) = (clock, clock + 1.0);
            waiting.extend(graph.vertices[vertex].neighbours[1].iter().rev());
        }
    }
    keys
}

/// One key for each cluster, since two of them must stand in the same order in every layer.
fn cluster_keys(graph: &Layered, drawing: &Drawing, keys: &[f64]) -> Vec<f64> {
    let mut members = vec![Vec::new(); drawing.clusters.len()];
    for (vertex, &key) in
        graph.vertices.iter().zip(keys).filter(|(found, _)| found.role == Role::Node)
    {
        drawing.around(vertex.cluster).for_each(|cluster| members[cluster].push(key));
    }
    members.into_iter().map(|keys| mean(keys.into_iter())).collect()
}

struct Sorter<'a> {
    graph: &'a Layered,
    drawing: &'a Drawing,
    keys: &'a [f64],
    clusters: &'a [f64],
}

impl Sorter<'_> {
    /// Sorts the vertices that one layer has in the cluster `within`.
    fn sorted(&self, vertices: Vec<usize>, within: Option<usize>) -> Vec<usize> {
        let mut inner: IndexMap<usize, Vec<usize>> = IndexMap::new();
        // A place with no vertex is for a cluster.
        let mut places = Vec::new();
        for vertex in vertices {
            let around = self.drawing.around(self.graph.vertices[vertex].cluster);
            match (
                around.take_while(|&outer| Some(outer) != within).last(),
                self.graph.vertices[vertex].role,
            ) {
                (Some(cluster), _) => inner.entry(cluster).or_default().push(vertex),
                (None, Role::Opening) => places.push((f64::NEG_INFINITY, Some(vertex))),
                (None, Role::Closing) => places.push((f64::INFINITY, Some(vertex))),
                (None, _) => places.push((self.keys[vertex], Some(vertex))),
            }
        }
        for (&cluster, members) in &inner {
            let is_content = |member: &&usize| {
                matches!(self.graph.vertices[**member].role, Role::Node | Role::Bend)
            };
            let keys: Vec<_> =
                members.iter().filter(is_content).map(|&member| self.keys[member]).collect();
            places.push((
                if keys.is_empty() { self.clusters[cluster] } else { mean(keys.into_iter()) },
                None,
            ));
        }
        places.sort_by(|first, second| first.0.total_cmp(&second.0));
        inner.sort_by(|&first, _, &second, _| {
            self.clusters[first].total_cmp(&self.clusters[second]).then(first.cmp(&second))
        });
        let mut inner =
            inner.into_iter().map(|(cluster, members)| self.sorted(members, Some(cluster)));
        let fill = |(_, vertex): (f64, Option<usize>)| {
            vertex.map(|vertex| vec![vertex]).or_else(|| inner.next())
        };
        places.into_iter().filter_map(fill).flatten().collect()
    }
}

fn positions(graph: &Layered) -> Vec<usize> {
    let mut positions = vec![0; graph.vertices.len()];
    for (index, &vertex) in graph.layers.iter().flat_map(|layer| layer.iter().enumerate()) {
        positions[vertex] = index;
    }
    positions
}

/// Counts inversions with a Fenwick tree, after Barth, Jünger and Mutzel (2002).
fn crossings(graph: &Layered) -> usize {
    let positions = positions(graph);
    let mut count = 0;
    for pair in graph.layers.windows(2) {
        let mut tree = vec![0; pair[1].len() + 1];
        for &vertex in &pair[0] {
            // Counted from the far end, a prefix is what lies beyond.
            let ends = graph.vertices[vertex].neighbours[1]
                .iter()
                .map(|&end| pair[1].len() - positions[end]);
            for mut index in ends.clone().map(|end| end - 1) {
                while index > 0 {
                    count += tree[index];
                    index &= index - 1;
                }
            }
            for mut index in ends {
                while index < tree.len() {
                    tree[index] += 1;
                    index += index & index.wrapping_neg();
                }
            }
        }
    }
    count
}

/// Swaps two vertices that stand side by side wherever that undoes crossings.
fn swap_neighbours(graph: &mut Layered) {
    const PASSES: usize = 6;
    let mut positions = positions(graph);
    for _ in 0..PASSES {
        for layer in &mut graph.layers {
            for index in 1..layer.len() {
                let [left, right] =
                    [layer[index - 1], layer[index]].map(|vertex| &graph.vertices[vertex]);
                let is_border = [left, right]
                    .iter()
                    .any(|found| matches!(found.role, Role::Opening | Role::Closing));
                let pairs = (0..2).flat_map(|side| {
                    left.neighbours[side].iter().flat_map(move |first| {
                        right.neighbours[side].iter().map(move |second| (*first, *second))
                    })
                });
                let gain: isize = pairs
                    .map(|(first, second)| positions[first].cmp(&positions[second]) as isize)
                    .sum();
                if gain > 0 && !is_border {
                    positions.swap(layer[index - 1], layer[index]);
                    layer.swap(index - 1, index);
                }
            }
        }
    }
}
