// Adds up each row's weights, in PARTIAL_SUMS accumulators that take its beats in turn, and gives
// the reciprocal. When the peak rises, the sums so far are shifted down to match.
module softmax_sum #(
    localparam int LANES = softmax::LANES
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic [                           1:0] marks_i,
    input  logic [LANES*softmax::WEIGHT_BITS-1:0] weights_i,
    input  logic [                           5:0] rise_i,
    output logic                                  valid_o,
    output logic [     softmax::INVERSE_BITS-1:0] inverse_o
);
  localparam int SUMS = softmax::PARTIAL_SUMS, BITS = softmax::TOTAL_BITS;
  localparam bit SIGNED = softmax::SIGNED != 0, ONLINE = softmax::ONLINE != 0;

  logic [BITS-1:0] beat_sum, total;
  logic [SUMS*BITS-1:0] sums_q;
  logic [SUMS-1:0] turn_q;
  logic [5:0] rise;
  logic valid, last, first_q, done, done_last;

  softmax_tree #(
      .COUNT(LANES), .BITS(softmax::WEIGHT_BITS), .OUT_BITS(BITS), .SIGNED(SIGNED)
  ) i_lanes (.clk_i, .values_i(weights_i), .value_o(beat_sum));
  softmax_marks #(.CYCLES($clog2(LANES))) i_marks (
      .clk_i, .rst_ni, .marks_i, .marks_o({valid, last})
  );
  dse_delay #(.WIDTH(6), .CYCLES(ONLINE ? $clog2(LANES) : 0)) i_rise (
      .clk_i, .data_i(rise_i), .data_o(rise)
  );

  always_ff @(posedge clk_i) begin
    if (valid) {first_q, turn_q} <= {last, turn_q << 1 | turn_q >> (SUMS - 1)};
    if ((valid && last) || !rst_ni) begin
      first_q <= 1'b1;
      turn_q  <= SUMS'(1);
    end
  end

  for (genvar i = 0; i < SUMS; i++) begin : gen_sum
    logic signed [BITS:0] so_far, rescaled;
    logic unused_sign;

    assign so_far      = {SIGNED && sums_q[(i+1)*BITS-1], sums_q[i*BITS+:BITS]};
    assign rescaled    = so_far >>> (ONLINE ? rise : 6'd0);
    assign unused_sign = rescaled[BITS];

    always_ff @(posedge clk_i)
      if (valid)
        sums_q[i*BITS+:BITS] <= (first_q ? '0 : rescaled[BITS-1:0])
            + (SUMS == 1 || turn_q[i] ? beat_sum : '0);
  end

  softmax_tree #(.COUNT(SUMS), .BITS(BITS), .OUT_BITS(BITS), .SIGNED(SIGNED)) i_fold (
      .clk_i, .values_i(sums_q), .value_o(total)
  );
  softmax_inverse i_inverse (.clk_i, .total_i(total), .result_o(inverse_o));
  softmax_marks #(.CYCLES(1 + $clog2(SUMS) + softmax::INVERSE_LATENCY)) i_done (
      .clk_i, .rst_ni, .marks_i({valid, last}), .marks_o({done, done_last})
  );

  assign valid_o = done && done_last;
endmodule
