"""What is asked."""

BUILT_IN = {
    "node-count": "counting:node_count",
    "edge-count": "counting:edge_count",
    "max-degree": "counting:max_degree",
    "shortest-path": "shortest_path:shortest_path",
    "outliers": "outliers:outliers",
    "bridge-clusters": "bridge_clusters:bridge_clusters",
    "adjacent": "adjacent:adjacent",
    "higher-degree": "higher_degree:higher_degree",
    "common-neighbors": "common_neighbors:common_neighbors",
    "two-hop-reach": "two_hop_reach:two_hop_reach",
    "ratio": "ratio:ratio",
    "read-value": "table_values:read_value",
    "compare-values": "table_values:compare_values",
    "find-maximum": "table_groups:find_maximum",
    "compare-means": "table_groups:compare_means",
    "correlation": "correlation:correlation",
    "trend": "trend:trend",
    "part-of-whole": "part_of_whole:part_of_whole",
}
