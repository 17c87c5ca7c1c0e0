# The built-in systems. A study's `systems` key changes these or adds its own, in the same form.

# Lei and Mak: the full method, its features and its fusions (Eqs. 1-3).
sep: {method: sep}
mfcc: {method: sep, cepstra: mfcc}
gfcc: {method: sep, cepstra: gfcc}
score_fusion: {fuse: [mfcc, gfcc], weight: 0.5} # alpha
hierarchical_fusion: {fuse: [sep, score_fusion], weight: 0.5} # gamma

# Their Fig. 3. A name that ends in _sep partitions events; `sep` itself is pcarw_l2_sep.
raw: {method: sep, projection: none, norm: null, partitions: 1}
raw_sep: {method: sep, projection: none, norm: null}
l2: {method: sep, projection: none, partitions: 1}
l2_sep: {method: sep, projection: none}
pca_l2: {method: sep, projection: pca, partitions: 1}
pca_l2_sep: {method: sep, projection: pca}
pcaw_l2: {method: sep, beta: 0, partitions: 1}
pcaw_l2_sep: {method: sep, beta: 0}
pcarw_l2: {method: sep, partitions: 1}
pcarw: {method: sep, norm: null, partitions: 1}
pcarw_sep: {method: sep, norm: null}
duration: {method: duration}

# Ng et al.'s Table I: one-against-one or tree, ss for self-training, a for Adaptive MFCC.
oao: {method: asst, structure: pairs, adaptive: false, self_training: false}
oao_adaptive: {method: asst, structure: pairs, self_training: false}
tree: {method: asst, adaptive: false, self_training: false}
tree_adaptive: {method: asst, self_training: false}
ss_oao: {method: asst, structure: pairs, adaptive: false}
ss_oao_adaptive: {method: asst, structure: pairs}
sst: {method: asst, adaptive: false}
asst: {method: asst}

# An extension, not in the paper: a floor under the mel bands lets the filter act through the log.
oao_floor: {method: asst, structure: pairs, adaptive: false, self_training: false, floor_db: 30}
oao_adaptive_floor: {method: asst, structure: pairs, self_training: false, floor_db: 30}
tree_floor: {method: asst, adaptive: false, self_training: false, floor_db: 30}
tree_adaptive_floor: {method: asst, self_training: false, floor_db: 30}
ss_oao_floor: {method: asst, structure: pairs, adaptive: false, floor_db: 30}
ss_oao_adaptive_floor: {method: asst, structure: pairs, floor_db: 30}
sst_floor: {method: asst, adaptive: false, floor_db: 30}
asst_floor: {method: asst, floor_db: 30}

# earmark's own.
robust: {method: robust}
robust_energy: {method: robust, finder: energy} # the same classifier behind the energy finder
pretrained: {method: pretrained}
robust_plain: {method: robust, train: clean}
robust_adapted: {adapt: robust, stream: shuffled}
robust_adapted_sorted: {adapt: robust, stream: sorted}
