# What the report says of each built-in system. A method's line also describes users' variants of it.

sep: Lei and Mak's method, an SVM on whitened MFCC and GFCC statistics of an event and its parts
mfcc: The method sep on mel-frequency cepstral coefficients (MFCC) alone
gfcc: The method sep on gammatone-frequency cepstral coefficients (GFCC) alone
score_fusion: A weighted sum of the scores of mfcc and gfcc
hierarchical_fusion: A weighted sum of the scores of sep and score_fusion

raw: The method sep on whole events, with no projection and no length normalisation
raw_sep: The method sep with no projection and no length normalisation
l2: The method sep on whole events, with no projection
l2_sep: The method sep with no projection
pca_l2: The method sep on whole events, with principal components that are not whitened
pca_l2_sep: The method sep with principal components that are not whitened
pcaw_l2: The method sep on whole events, with whitening that is not regularised
pcaw_l2_sep: The method sep with whitening that is not regularised
pcarw_l2: The method sep on whole events, without partitioning
pcarw: The method sep on whole events, with no length normalisation
pcarw_sep: The method sep with no length normalisation
duration: A baseline that knows only how long a clip is

oao: One-against-one SVMs on MFCC
oao_adaptive: One-against-one SVMs on Adaptive MFCC
tree: A tree of SVMs on MFCC
tree_adaptive: A tree of SVMs on Adaptive MFCC
ss_oao: Self-training one-against-one SVMs on MFCC
ss_oao_adaptive: Self-training one-against-one SVMs on Adaptive MFCC
sst: A self-training tree of SVMs on MFCC
asst: Ng et al.'s adaptive semi-supervised tree, a self-training tree of SVMs on Adaptive MFCC

robust: earmark's own method, kernel regression on a descriptor that is built to withstand noise
robust_energy: The method robust, with events found by their energy in place of a network
robust_plain: The method robust, trained without augmentation
robust_adapted: The method robust, adapted to unlabelled audio from the test noise
robust_adapted_sorted: The method robust, adapted to unlabelled audio that arrives class by class
pretrained: The descriptor of robust together with the encoder of OpenAI's Whisper
