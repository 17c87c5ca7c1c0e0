# The demo study: both papers and earmark's own method, on audio that a rule synthesises.
# docs/config.md describes every key. Paths are relative to this file.
version: 1
name: demo # results go to results/demo/
published: configs/lists/published.csv # the papers' figures, to show beside ours

corpora:
  screams:
    generate: screams # for your own clips: `path: clips/` or `path: clips.csv`
    target: scream # the class to detect; without one, the task is recognition
    folds: 10
  screams_in_halves: {generate: screams, target: scream, folds: 2} # a network is slow to train
  bathroom:
    generate: bathroom

noises: # each gives conditions such as babble_-5dB; for a recording, write `babble: babble.wav`
  babble: {generate: babble}
  metro: {generate: metro}
  washing_machine: {generate: washing_machine}
  factory: {generate: factory}
  traffic: {generate: traffic}
  mains_hum: {generate: mains_hum}

augmentation: # what `robust` hears in training; other noises are unseen
  noises: [babble, metro, washing_machine]

systems: # change a built-in system, or add one: `stiff: {method: sep, C: 10}`
  sep: {C: 1}
  quick_network: {method: robust, finder: {name: network, effort: 0.1}}

# An experiment is corpus x split x systems x training conditions x test conditions.
experiments:
  # Lei and Mak: scream detection by sound-event partitioning.
  scream_features:
    title: Features and fusion (Lei and Mak, Fig. 2)
    paper: Lei and Mak
    corpus: screams
    systems: [mfcc, gfcc, sep, score_fusion, hierarchical_fusion]
    train: &babble [clean, babble_10dB, babble_5dB, babble_0dB, babble_-5dB]
    test: matched # each model is tested in the condition that it trained in
    claims: # each gets a paired interval and a verdict
      - {claim: Fusion beats either feature, better: sep, than: [mfcc, gfcc]}
      - {claim: Score fusion beats either feature, better: score_fusion, than: [mfcc, gfcc]}

  scream_noise:
    title: Mismatched noise (Lei and Mak, Table 2)
    paper: Lei and Mak
    corpus: screams
    systems: [sep]
    train: *babble
    test: *babble
    claims:
      - {claim: Training in noise is more robust, better: sep@babble_0dB, than: sep@clean}

  scream_reverb:
    title: Mismatched reverberation (Lei and Mak, Table 3)
    paper: Lei and Mak
    corpus: screams
    systems: [sep]
    train: &rooms [rt60_0.3s, rt60_0.5s, rt60_0.7s]
    test: *rooms

  scream_ablation:
    title: Normalisation and partitioning (Lei and Mak, Fig. 3)
    paper: Lei and Mak
    corpus: screams
    systems: [raw, raw_sep, l2, l2_sep, pca_l2, pca_l2_sep, pcaw_l2, pcaw_l2_sep,
              pcarw_l2, sep, pcarw, pcarw_sep, duration]
    claims:
      - {claim: Partitioning helps, better: sep, than: pcarw_l2}
      - {claim: Whitening and L2 help, better: sep, than: [raw_sep, pca_l2_sep, pcarw_sep]}

  scream_metro:
    title: Metro noise (Lei and Mak, Section III.A)
    paper: Lei and Mak
    corpus: screams
    systems: [sep]
    train: [metro_10dB]
    test: matched

  # Ng, Tran, Huynh and Chng: home sounds, by an adaptive semi-supervised tree SVM.
  home:
    title: Home sounds (Ng et al., Table I)
    paper: Ng et al.
    corpus: bathroom
    split: &few_shot {shots: 20, draws: 10} # 20 training clips a class, drawn ten times
    systems: [oao, oao_adaptive, tree, tree_adaptive, ss_oao, ss_oao_adaptive, sst, asst,
              oao_floor, oao_adaptive_floor, tree_floor, tree_adaptive_floor,
              ss_oao_floor, ss_oao_adaptive_floor, sst_floor, asst_floor]
    test: &washing [clean, washing_machine_15dB, washing_machine_10dB, washing_machine_5dB]
    claims:
      - claim: The tree beats one-against-one
        better: tree
        than: oao
        test: &noisy [washing_machine_15dB, washing_machine_10dB, washing_machine_5dB]
      - {claim: Self-training helps, better: asst, than: tree_adaptive, test: *noisy}
      - {claim: Adaptive MFCC helps, better: asst, than: sst, test: *noisy}
      - {claim: The full method beats the baseline, better: asst, than: oao, test: *noisy}
      - {claim: Adaptive MFCC helps over a floor, better: asst_floor, than: sst_floor, test: *noisy}

  # earmark's own method. `robust` always trains on `augmented`, and `robust_plain` on `clean`.
  scream_robust:
    title: Screams in seen and unseen noise, and in a room
    corpus: screams
    systems: [robust, robust_plain, sep]
    train: [clean, babble_0dB]
    test: [clean, babble_-5dB, washing_machine_5dB, factory_0dB, traffic_0dB, rt60_0.5s]
    claims:
      - claim: robust is better in unseen noise
        better: robust
        than: [robust_plain, sep@clean, sep@babble_0dB]
        test: [factory_0dB, traffic_0dB]

  scream_detection:
    title: Screams in long recordings
    corpus: screams_in_halves
    systems: [quick_network, robust_energy]
    test: [factory_10dB, mains_hum_-20dB]
    detection: {others_per_hour: 360} # place the clips in long noise, and find them
    claims:
      - {claim: The network finds more, better: quick_network, than: robust_energy, metric: found}
