# The public study: real recordings, downloaded into data_dir unless they are there already.
# docs/data.md credits their sources and gives their licences and limits.
version: 1
name: public
data_dir: ../data
downloads: lists/downloads.csv
published: lists/published.csv

corpora:
  screams: {path: lists/screams.csv, root: $data_dir, target: scream, folds: 10}
  bathroom: {path: lists/bathroom.csv, root: $data_dir}
  esc10: {path: lists/esc10.csv, root: $data_dir} # with its official folds
  screams_apart: # without the speakers of the noise `speech`
    {path: lists/screams.csv, root: $data_dir, target: scream, folds: 3, exclude: "librispeech/[1-3]*"}
  jaw: {path: lists/jaw.csv, root: $data_dir, annotated: true}
  finch: {path: lists/finch.csv, root: $data_dir, annotated: true}
  cry: {path: lists/cry.csv, root: $data_dir, annotated: true}

noises: # a list gives each noise the rows that carry its name
  babble: &noises {path: lists/noises.csv, root: $data_dir}
  metro: *noises
  washing_machine: *noises
  factory: *noises
  bar: *noises
  traffic: *noises
  places: {path: lists/ambience.csv, root: $data_dir}
  new_places: {path: lists/ambience.csv, root: $data_dir, held_out: true}
  speech: {path: lists/noises.csv, root: $data_dir, held_out: true}
  mains_hum: {generate: mains_hum, held_out: true}
  rumble: {generate: rumble, held_out: true}

rooms:
  bedroom: &responses {path: lists/rooms.csv, root: $data_dir}
  classroom: *responses
  bathroom: *responses

augmentation: # factory, bar and traffic stay out of all training and tuning
  noises: [babble, metro, washing_machine]

systems:
  # Both finders, as `earmark train` makes them without --noise, and with the seen places.
  network: {method: robust, noises: []}
  energy: {method: robust, noises: [], finder: energy}
  network_places: {method: robust, noises: [places]}
  energy_places: {method: robust, noises: [places], finder: energy}
  pretrained_places: {method: pretrained, noises: [places]}
  # Other readings of what Ng et al. leave open.
  asst_cube_root: {method: asst, compression: cube_root}
  asst_unbalanced: {method: asst, class_lead: null}
  asst_strict: {method: asst, confidence_quantile: 0.5}
  asst_batch_40: {method: asst, batch: 40}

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

  home_readings:
    title: Other readings of Ng et al.
    paper: Ng et al.
    corpus: bathroom
    split: *few_shot
    systems: [asst, asst_cube_root, asst_unbalanced, asst_strict, asst_batch_40]
    test: *washing

  # earmark's own method, beside the papers' trained clean and in noise.
  scream_robust:
    title: Screams in seen and unseen noise, and in rooms
    corpus: screams
    systems: [pretrained, robust, robust_plain, sep]
    train: [clean, babble_0dB]
    test: &everywhere [clean, babble_-5dB, washing_machine_5dB, factory_0dB, bar_0dB, traffic_0dB,
                       room_bedroom, room_classroom, room_bathroom]
    claims:
      - claim: robust is better in unseen noise
        better: robust
        than: [robust_plain, sep@clean, sep@babble_0dB]
        test: &unseen [factory_0dB, bar_0dB, traffic_0dB]
      - {claim: The encoder helps in unseen noise, better: pretrained, than: robust, test: *unseen}
      - {claim: The encoder helps on clean audio, better: pretrained, than: robust, test: clean}
      - {claim: robust is better on clean audio, better: robust, than: sep@clean, test: clean}

  home_robust:
    title: Home sounds from 20 clips a class
    corpus: bathroom
    split: *few_shot
    systems: [pretrained, robust, robust_plain, asst]
    train: [clean, washing_machine_5dB]
    test: *everywhere
    claims:
      - claim: robust is better in unseen noise
        better: robust
        than: [robust_plain, asst@clean, asst@washing_machine_5dB]
        test: *unseen
      - {claim: The encoder helps in unseen noise, better: pretrained, than: robust, test: *unseen}
      - {claim: The encoder helps on clean audio, better: pretrained, than: robust, test: clean}
      - {claim: robust is better on clean audio, better: robust, than: asst@clean, test: clean}

  esc10:
    title: ESC-10 on its official folds
    corpus: esc10
    systems: [pretrained, robust, robust_plain, sep]
    train: [clean, babble_0dB]
    test: *everywhere
    claims:
      - claim: robust is better in unseen noise
        better: robust
        than: [robust_plain, sep@clean, sep@babble_0dB]
        test: *unseen
      - {claim: The encoder helps in unseen noise, better: pretrained, than: robust, test: *unseen}
      - {claim: The encoder helps on clean audio, better: pretrained, than: robust, test: clean}
      - {claim: robust is better on clean audio, better: robust, than: sep@clean, test: clean}

  esc10_adaptation:
    title: ESC-10, adapting to unseen noise
    corpus: esc10
    systems: [robust, robust_adapted, robust_adapted_sorted]
    test: *unseen
    claims:
      - {claim: Adaptation helps, better: robust_adapted, than: robust}
      - {claim: Adaptation helps on a class-sorted stream, better: robust_adapted_sorted, than: robust}

  scream_adaptation:
    title: Screams, adapting to unseen noise
    corpus: screams
    systems: [robust, robust_adapted, robust_adapted_sorted]
    test: *unseen
    claims:
      - {claim: Adaptation helps, better: robust_adapted, than: robust}
      - {claim: Adaptation helps on a class-sorted stream, better: robust_adapted_sorted, than: robust}

  # Events in time.
  scream_detection:
    title: Screams in places, speech and hum that training never heard
    corpus: screams_apart
    systems: [pretrained_places, network_places, energy_places, network, energy]
    test: [new_places_10dB, speech_5dB, mains_hum_-20dB, rumble_-20dB]
    detection: {others_per_hour: 120}
    claims:
      - {claim: The network finds more, better: network_places, than: energy_places, metric: found}
      - {claim: The encoder helps, better: pretrained_places, than: network_places, metric: found}
      - {claim: It does so without --noise, better: network, than: energy, metric: found}
      - claim: The network raises fewer false alarms
        better: network_places
        than: energy_places
        metric: false_alarms_per_hour
        test: new_places_10dB

  jaw:
    title: Bites and chews of grazing cows
    corpus: jaw
    systems: [network, energy]
    claims: &network_wins [{claim: The network is the better finder, better: network, than: energy}]

  finch:
    title: Syllables of a Bengalese finch
    corpus: finch
    systems: [network, energy]
    claims: *network_wins

  cry:
    title: Infants' cries at home
    corpus: cry
    systems: [network, energy]
    claims: *network_wins
