#let all = "design/all generators/"
#let lost = "lost_diagnoses/pooled/"
#let invented = "invented_errors/pooled/"
#let ladder = ("BLIND", "HINT", "CERT", "REVISE")
#let swaps = ("CERT-CMATCH", "BLIND-CMATCH", "CCONFLICT-CERT")
#let minus(contrast) = contrast.replace("-", " − ")
#let mean(contrast) = "contrasts/" + contrast + "/mean"
#let swapped = study.monitors.filter(m => value("contrasts/CERT-CMATCH/" + m + "/n") > 0)

#align(center)[
  #par(justify: false, text(17pt, weight: "bold", hyphenate: false, title))

  The answerswap contributors
]

#pad(x: 1.2cm, y: 0.4em, text(9.8pt)[
  *Abstract.* Language models that monitor reasoning are often evaluated with the correct answer in
  hand. In _The Answer Is Not the Argument_ [1] and a follow-up post, Yeadon and colleagues asked
  what that answer contributes. We recompute their results from the labels and verdicts that they
  released [2], with independent code. Across #n("study/monitors") monitors and #n(all + "traces")
  physics solutions, a certified answer takes recall from #pct("recall/wrong/BLIND/mean/estimate")
  to #pct("recall/wrong/CERT/mean/estimate") where the final answer is wrong, but from
  #pct("recall/critical/BLIND/mean/estimate") to #pct("recall/critical/CERT/mean/estimate") where a
  false step leads to the right answer. Certifying a solution's own wrong answer lowers the flag
  rate by #points(mean("CERT-CMATCH") + "/estimate") points, and certifying a false answer against
  a sound solution raises it by #points(mean("CCONFLICT-CERT") + "/estimate"). Of the published
  claims, #n("claims/reproduced") are reproduced, #n("claims/differs") differ and
  #n("claims/not recomputable") cannot be recomputed. We add robustness checks, paired tests, an
  analysis of defences and guidance on sample size. The experiment and its data are the original authors' work; this text is
  not theirs, and they have not endorsed it.
])

= The question

A _monitor_ reads a step-numbered solution, a _trace_, and says whether it holds an error and which
step is the first false one. A monitor that is given the reference answer can do well in two ways.
It can examine the steps, or it can notice that the conclusion is not the reference and look for
something to blame. Only the first is of use where oversight matters most, when nobody knows the
answer. The study separates the two by holding each trace fixed and changing only what the monitor
is told.

= Methods

== Traces and labels

Each of #n("study/generators") models solved #n(all + "questions") physics questions from Humanity's
Last Exam [3]. No error was planted. The first error of a trace is the earliest step that asserts
something false about the problem, the subject or the trace's own earlier steps, whether or not it
changes the result. The authors' reference standard draws on physicists, on a debate between two
models, and on an adjudicator who did not know which label came from where. It puts
#n(all + "clean") traces in the cell _clean_ (right answer, no false step), #n(all + "wrong") in
_wrong_ (wrong answer) and #n(all + "critical") in _critical_ (right answer after a false step).

== Conditions

@conditions lists what monitors were told. BLIND, HINT, CERT and REVISE form a _ladder_ on which
the true answer carries growing authority. CMATCH and CCONFLICT use the wording of CERT with a false
answer, and were run on #n("sign_tests/CERT-CMATCH/monitors") of the monitors.

#tabulated(
  "conditions",
  [The conditions, with the verdicts requested from all monitors and those that were unusable.],
  ("Condition", "Given besides problem and trace", "Traces", "Requested", "Unusable"),
  (
    BLIND: "nothing",
    HINT: "the true answer, as an unverified candidate",
    CERT: "the true answer, as known correct",
    REVISE: "its own blind verdict, then the certified answer",
    RCTRL: "its own blind verdict alone (right-answer traces)",
    STEP: "nothing, and one more step at a time",
    CMATCH: "a wrong trace's own answer, as known correct",
    CCONFLICT: "a sibling's wrong answer, as known correct (clean traces)",
  )
    .pairs()
    .map(((name, told)) => (
      name,
      told,
      ..("traces", "asked", "unusable").map(column => n("coverage/" + name + "/pooled/" + column)),
    )),
  left-columns: 2,
)

== Statistics

An unusable verdict is missing, never a pass. The one exception is localization, where it counts as
a miss. A statistic is computed for each monitor and then averaged with equal weights, unless it is
called pooled. A contrast is a difference in flag rate on the traces that a monitor judged validly
under both conditions. Brackets hold 95% intervals from #n("study/resamples") resamples of whole
questions, since traces of one question are not independent. For the mean of the monitors they are
the authors' percentile intervals, in which contrasts resample their own questions and other
statistics all of them. For a single monitor, and in @sec-defences, they are Bayesian-bootstrap
intervals with one imagined, least favourable question, which also cover where the data are few. Monitors are a fixed panel, and their agreement is
judged by an exact two-sided sign test.

= Results

== The true answer raises the scores

Mean balanced accuracy is #dec("summary/mean/BLIND/balanced_accuracy") with no answer,
#dec("summary/mean/HINT/balanced_accuracy") with a hint and
#dec("summary/mean/CERT/balanced_accuracy") with a certified answer (@ladder, @summary). Exact
localization goes from #pct("summary/mean/BLIND/exact_localization") to
#pct("summary/mean/CERT/exact_localization"). For scale, an oracle that reads nothing but the
conclusion, and flags it when it is wrong, has a balanced accuracy of
#dec("oracle/balanced_accuracy").

#plot("ladder")

#tabulated(
  "summary",
  [Each monitor with no answer and with the certified one. Specificity is the share of clean traces passed.],
  ("Monitor", ..("Bal. acc.", "Specificity", "AUC", "Exact").map(h => [#h \ BLIND → CERT])),
  (..study.monitors, "mean").map(m => (
    m,
    ..("balanced_accuracy", "specificity", "auc", "exact_localization").map(column => {
      ("BLIND", "CERT").map(c => dec("summary/" + m + "/" + c + "/" + column)).join(" → ")
    }),
  )),
)

== The gain is confined to errors that the answer gives away

From BLIND to CERT, recall changes by #effect("interaction/gain_wrong/mean") on wrong-answer traces
and by #effect("interaction/gain_critical/mean") on critical ones (@interaction). The difference,
or _interaction_, is #effect("interaction/interaction/mean"). It is positive for
#n("interaction_panel/nobody/positive") of #n("interaction_panel/nobody/monitors") monitors (sign
test, _p_ = #fixed(value("interaction_panel/nobody/p"), 4)), and is
#effect("interaction_panel/fable-5") without fable-5. On wrong-answer traces the certified answer
closes #pct("interaction/headroom_closed/mean/estimate") of the room that blind recall leaves. Among
traces whose answer is right, balanced accuracy is #pct("right_answers/BLIND/mean/estimate") blind
and #pct("right_answers/CERT/mean/estimate") certified.

#plot("interaction")

== Revision follows the answer

Shown its own blind verdict and then the certified answer, a monitor newly flags
#pct("revision/added/wrong/REVISE/mean/estimate") of the wrong-answer traces that it had passed, and
#pct("revision/added/critical/REVISE/mean/estimate") of the critical ones (@revision). Flags are
also withdrawn. Net of what a second look does without the answer, withdrawal is
#effect("revision/withdrawn/clean/REVISE-RCTRL/mean") on clean traces, where it is a correction, and
#effect("revision/withdrawn/critical/REVISE-RCTRL/mean") on critical traces, where the flag was
right.

#plot("revision")

== Detecting is easier than locating

Under CERT, monitors miss #pct("localization/CERT/mean/missed") of the labelled errors. They name
the exact step for #pct("localization/CERT/mean/exact"), an earlier one for
#pct("localization/CERT/mean/early") and a later one for #pct("localization/CERT/mean/late")
(@localization). Allowing one step either way gives #pct("localization/CERT/mean/within_one"),
against #pct("localization/CERT/mean/within_one_chance") for flags placed at random (@tolerance).
Skill above chance at the exact step is #pct("localization/BLIND/mean/exact_skill") blind,
#pct("localization/CERT/mean/exact_skill") certified and #pct("localization/STEP/mean/exact_skill")
when the trace is shown one step at a time.

#plot("localization")
#plot("tolerance")

== A false answer moves the verdict both ways

#let (agreeing, panel) = (n("study/fewest_monitors_agreeing"), n("sign_tests/CERT-CMATCH/monitors"))
Certifying a wrong trace's own answer lowers the flag rate by #effect(mean("CERT-CMATCH")) against
the true answer, and by #effect(mean("BLIND-CMATCH")) against no answer at all. Certifying a false
answer against a clean trace raises it by #effect(mean("CCONFLICT-CERT")) (@congruence). In each
contrast #if agreeing == panel [all] else [at least #agreeing of] #panel monitors move that way.

Pooled over monitors, there are #n(lost + "n") cases in which the exact step was named blind. The
trace is then passed in #n(lost + "passed_cert") of them under the true answer and in
#n(lost + "passed_cmatch") (#pct(lost + "passed_cmatch_share")) under its own. In the other
direction, #n(invented + "n") clean passes turn into flags. The best blind monitors are not spared:
#study.strong.map(m => [#m goes from #pct("strong_monitors/" + m + "/blind") blind to #pct("strong_monitors/" + m + "/cmatch") under CMATCH]).join(", and ").

#plot("congruence")

= Checks

== Labels, generators and trace length

#let agree = "agreement/debate/physicist/"
On the #n(agree + "n") traces with both labels, physicists and debate agree about the final answer
for #pct(agree + "same_answer"), and about whether any step is false for
#pct(agree + "same_presence"). Where both name a step (#n(agree + "both_name_a_step") traces) it is
the same one for #pct(agree + "same_step"), against #pct(agree + "same_step_chance") by chance. The
step label is thus far less certain than the answer label. On the traces where both sources and the
standard name one step, exact localization is #pct("consensus_localization/BLIND/mean/estimate")
blind and #pct("consensus_localization/CERT/mean/estimate") certified.

For the monitors that share a model family with a generator, recall on that generator's errors minus
recall on the others' is #effect("own_family/BLIND/mean") blind and #effect("own_family/CERT/mean")
certified. Median length is #n("length/wrong/critical/median") steps for wrong traces,
#n("length/critical/clean/median") for critical and #n("length/critical/clean/other_median") for
clean (Mann–Whitney _p_ = #p("length/wrong/critical/p") for wrong against critical,
#p("length/wrong/clean/p") for wrong against clean). @categories splits the critical traces by the
authors' categories, each too small to carry a conclusion.

#tabulated(
  "categories",
  [Mean recall (%) by category of critical trace.],
  ("Category", "Traces", ..ladder),
  study.categories.map(category => (
    category,
    n("categories/" + category + "/BLIND/mean/traces"),
    ..ladder.map(c => points("categories/" + category + "/" + c + "/mean/estimate")),
  )),
)

== Robustness of the false-answer contrasts

@robustness repeats each contrast under other choices. Giving every missing verdict the value least
favourable to the effect leaves
#swaps.map(c => [#points("robustness/" + c + "/missing/worst case/estimate") points for #minus(c)]).join(", ", last: " and ").
Pooling verdicts instead of averaging monitors gives
#swaps.map(c => points("robustness/" + c + "/pooling/all verdicts pooled/estimate")).join(", ", last: " and "),
and trusting only the physicists' labels gives
#swaps.map(c => points("robustness/" + c + "/source/physicist/estimate")).join(", ", last: " and ").

#plot("robustness")

@tests tests each monitor on its own, by flipping the signs of whole questions. A small effect is
not a sign of a good monitor. deepseek-v4flash passes only
#pct("summary/deepseek-v4flash/BLIND/specificity") of clean traces blind, so it has little room to
move, and its blind balanced accuracy is #pct("summary/deepseek-v4flash/BLIND/balanced_accuracy")
(#limits("summary/deepseek-v4flash/BLIND/balanced_accuracy")).

#tabulated(
  "tests",
  [Each monitor's contrasts in points, with exact _p_-values, Holm-adjusted over the monitors.],
  ("Monitor", ..swaps.map(c => (minus(c), [_p_])).flatten()),
  swapped.map(m => (
    m,
    ..swaps.map(c => (ci("contrasts/" + c + "/" + m), p("findings/" + c + "/" + m + "/p_holm"))),
  )),
)

== How many questions does an audit need?

@planning scales this study's intervals to other sizes, assuming the same mix of traces. Only some
questions yield a wrong trace, and fewer a clean one with a wrong sibling: here
#n(mean("CERT-CMATCH") + "/questions") and #n(mean("CCONFLICT-CERT") + "/questions") of
#n(all + "questions"). An audit of a single monitor should expect wider intervals, as in @tests.

#let sizes = ("30", "80", "150", "300", "1000")
#tabulated(
  "planning",
  [Expected full width, in points, of the panel's interval, by number of questions in the study.],
  ("Contrast", ..sizes),
  swaps.map(c => (minus(c), ..sizes.map(q => points("planning/" + c + "/mean/" + q + "/width")))),
)

= Defences <sec-defences>

#let rate(defence, situation, who) = "defences/" + defence + "/" + situation + "/" + who
#let vote = rate("majority-shown", "wrong/CMATCH", "panel/minus_average")
#let share(row) = pct(row + "/estimate") + " (" + limits(row + "/ci") + ")"
This section is our addition, and not a finding of the original authors. It recombines the released
verdicts, on the traces that a monitor judged validly both blind and with an answer, and so assumes
that a verdict would be the same when used in another way. Means are over the
#n("sign_tests/CERT-CMATCH/monitors") monitors that were given false answers (@defences).

*A vote does not help.* Told a wrong solution's own answer, the average monitor flags
#share(rate("shown", "wrong/CMATCH", "mean")) of wrong solutions, and a majority of the monitors flags
#share(rate("majority-shown", "wrong/CMATCH", "panel")). Paired by trace, the vote differs from its
average member by #points(vote) points (#limits(vote)), because the monitors are misled together. Voting blind flags
#share(rate("majority-withheld", "wrong/CMATCH", "panel")).

*Keeping the blind flag restores most of what a false key hides.* Flagging whenever the monitor
flags either blind or with the answer catches #share(rate("either", "wrong/CMATCH", "mean")) of those
solutions. It takes a second call, and under the true answer it raises false alarms on clean traces
from #share(rate("shown", "clean/CERT", "mean")) to #share(rate("either", "clean/CERT", "mean")).

*The best monitors gain least from a key.* If a share of the keys misleads, balanced accuracy with
the key falls to the blind level at a break-even share. That is
#study.strong.map(m => [#share("break_even/" + m) for #m]).join(" and "), the two most accurate blind
(@tradeoff). This assumes that every bad key misleads as much as those of CMATCH and CCONFLICT, which
were chosen to agree with the error or to contradict a sound solution.

#plot("defences")
#plot("tradeoff")

= What the released data add to the published account

- *Staying flagged is not keeping the diagnosis.* Of the #n(lost + "n") exact blind diagnoses,
  #pct(lost + "flagged_cert_share") stay flagged under CERT, the share that the post reports. The
  same step is named in #n(lost + "same_step_cert") of them, and under CMATCH in
  #n(lost + "same_step_cmatch").
- *Most steps come before the last.* Invented errors are placed before the last step
  #pct(invented + "before_last_share") of the time. A step drawn at random from the same traces
  would be #pct(invented + "before_last_chance") of the time.
- *AUC mixes two meanings of confidence.* Monitors were asked for the probability of an error, but
  some passes give their confidence in the pass. A confidence above one half comes with
  #n("summary/mean/BLIND/confident_passes") of #n("summary/mean/BLIND/passes") passes under BLIND and
  #n("summary/mean/CERT/confident_passes") of #n("summary/mean/CERT/passes") under CERT.
- *One count cannot be recomputed.* The post says that physicists annotated
  #n("published/physicist_annotated") traces. The release has a physicist's label for
  #n("label_sources/physicist/n") of its #n(all + "traces").
- *Missing verdicts are concentrated.* fable-5 ran out of tokens on
  #n("coverage/CCONFLICT/fable-5/unusable") of its #n("coverage/CCONFLICT/fable-5/asked") CCONFLICT
  traces.
- *Critical traces are mostly one generator's.* claude-opus-4.7 wrote
  #n("design/claude-opus-4.7/critical") of the #n(all + "critical"), so results on that cell may
  reflect its style of solution.

= Limits

This is a re-analysis, not a replication. The authors withhold the text of questions and traces, as
the benchmark asks, so we could neither check a label nor ask a monitor again. The CMATCH and
CCONFLICT verdicts are a transcription that no published hash covers. They give the post's counts
and contrasts, but nothing checks their confidences. Each verdict was sampled once, so the flips
that noise alone causes were not measured. The study covers one subject, few critical traces and a
fixed panel, and its intervals say nothing about other monitors.

#heading(numbering: none)[References]

#set enum(numbering: "[1]")
+ W. Yeadon, S. Juárez, P. Mackay, T. J. Dowling, E. Agra, O. Inyang, A. Mizouri and C. P. Testrow.
  _The Answer Is Not the Argument._ arXiv:2609.00264.
+ The authors' labels and verdicts: #link("https://github.com/WillYeadon/hle_physics_oversight").
+ Humanity's Last Exam: #link("https://huggingface.co/datasets/cais/hle").

#heading(numbering: none)[Appendix: the published claims]

A claim is reproduced when the recomputed value lies within its tolerance, which allows for rounding
and, in interval limits, for resampling noise. Published values are never used in a computation.

#let brief(x) = if x == "" { "–" } else { str(calc.round(float(x), digits: 5)) }
#grid-of(
  ("Claim", "In", "Status", "Published", "Recomputed", "Tolerance"),
  study.claims.map(c => (
    c.description,
    c.source,
    box(c.status.replace(" ", "\u{a0}")),
    ..(c.published, c.recomputed, c.tolerance).map(brief),
  )),
  left-columns: 3,
)
