// Rows of powers in, and rows of probabilities out, a beat a cycle with no gap between rows.
//
//   none    weights ----------------------------> sum buffer -----------> probabilities
//   max     peak -> peak buffer -> weights -----> sum buffer -----------> probabilities
//   online  running peak -> weights, only summed; sum buffer -> weights -> probabilities
module softmax_core #(
    localparam int LANES = softmax::LANES
) (
    input  logic                                 clk_i,
    input  logic                                 rst_ni,
    input  logic                                 valid_i,
    output logic                                 ready_o,
    input  logic                                 last_i,
    input  logic [LANES*softmax::POWER_BITS-1:0] powers_i,  // LEAD cycles after the handshake
    output logic                                 valid_o,
    input  logic                                 ready_i,
    output logic [  LANES*softmax::OUT_BITS-1:0] data_o,
    output logic                                 last_o
);
  localparam int POWER = softmax::POWER_BITS, WEIGHT = softmax::WEIGHT_BITS;
  localparam int INVERSE = softmax::INVERSE_BITS;
  localparam int OUT = softmax::OUT_BITS;
  localparam int FRAC = softmax::POWER_FRAC;
  localparam bit ONLINE = softmax::ONLINE != 0;
  localparam int HELD = ONLINE ? POWER : WEIGHT, NOTE = INVERSE + (ONLINE ? POWER : 0);

  logic [1:0] taken, arrived, reserve, to_weigh, weighed;
  logic [LANES*POWER-1:0] powers;
  logic [LANES*WEIGHT-1:0] weights, final_weights;
  logic [POWER-1:0] peak;
  logic sum_room;

  assign taken = {valid_i && ready_o, last_i};
  softmax_marks #(.CYCLES(softmax::LEAD)) i_lead (
      .clk_i, .rst_ni, .marks_i(taken), .marks_o(arrived)
  );

  if (softmax::TWO_BUFFERS != 0) begin : gen_max
    logic [1:0] peaked;
    logic [POWER-1:0] running;
    logic waiting;

    softmax_peak i_peak (
        .clk_i, .rst_ni, .marks_i(arrived), .powers_i, .marks_o(peaked), .peak_o(running)
    );

    softmax_buffer #(
        .WIDTH    (LANES * POWER),
        .NOTE_BITS(POWER),
        .BEATS    (softmax::PEAK_BEATS),
        .ROWS     (softmax::PEAK_ROWS),
        .STYLE    (softmax::PEAK_MEMORY)
    ) i_buffer (
        .clk_i,
        .rst_ni,
        .room_o   (ready_o),
        .reserve_i(taken),
        .write_i  (arrived[1]),
        .data_i   (powers_i),
        .noted_i  (&peaked),
        .note_i   (running),
        .valid_o  (waiting),
        .last_o   (reserve[0]),
        .read_i   (reserve[1]),
        .data_o   (powers),
        .note_o   (peak)
    );
    assign reserve[1] = waiting && sum_room;
    softmax_marks #(.CYCLES(2)) i_read (.clk_i, .rst_ni, .marks_i(reserve), .marks_o(to_weigh));
  end else if (ONLINE) begin : gen_online
    assign {ready_o, reserve} = {sum_room, taken};
    softmax_peak i_peak (
        .clk_i, .rst_ni, .marks_i(arrived), .powers_i, .marks_o(to_weigh), .peak_o(peak)
    );
    dse_delay #(.WIDTH(LANES * POWER), .CYCLES($clog2(LANES) + 1)) i_powers (
        .clk_i, .data_i(powers_i), .data_o(powers)
    );
  end else begin : gen_none
    assign {ready_o, reserve, to_weigh, powers} = {sum_room, taken, arrived, powers_i};
    assign peak = '0;
  end

  for (genvar i = 0; i < LANES; i++) begin : gen_weight
    softmax_weight i_weight (
        .clk_i, .power_i(powers[i*POWER+:POWER]), .peak_i(peak),
        .result_o(weights[i*WEIGHT+:WEIGHT])
    );
  end
  softmax_marks #(.CYCLES(softmax::WEIGHT_LATENCY)) i_weighed (
      .clk_i, .rst_ni, .marks_i(to_weigh), .marks_o(weighed)
  );

  logic [5:0] rise;
  logic [INVERSE-1:0] inverse, final_inverse;
  logic [LANES*HELD-1:0] to_hold, held;
  logic [NOTE-1:0] to_note, note;
  logic write, summed, waiting, ends_row, out_room, reads, late_last;

  softmax_sum i_sum (
      .clk_i, .rst_ni, .marks_i(weighed), .weights_i(weights), .rise_i(rise), .valid_o(summed),
      .inverse_o(inverse)
  );

  if (ONLINE) begin : gen_again
    logic [POWER-FRAC-1:0] before_q, gap_q;
    logic [POWER-1:0] final_peak;
    logic [31:0] gap;

    always_ff @(posedge clk_i) begin
      before_q <= peak[POWER-1:FRAC];
      gap_q    <= peak[POWER-1:FRAC] - before_q;
    end
    assign gap = 32'(gap_q);
    dse_delay #(.WIDTH(6), .CYCLES(softmax::WEIGHT_LATENCY - 1)) i_rise (
        .clk_i, .data_i(gap > 63 ? 6'd63 : gap[5:0]), .data_o(rise)
    );
    dse_delay #(.WIDTH(POWER), .CYCLES(softmax::SUM_WAIT - softmax::PEAK_WAIT)) i_peak (
        .clk_i, .data_i(peak), .data_o(final_peak)
    );

    assign {write, to_hold, to_note} = {arrived[1], powers_i, final_peak, inverse};
    for (genvar i = 0; i < LANES; i++) begin : gen_weight
      softmax_weight i_weight (
          .clk_i, .power_i(held[i*POWER+:POWER]), .peak_i(note[INVERSE+:POWER]),
          .result_o(final_weights[i*WEIGHT+:WEIGHT])
      );
    end
    dse_delay #(.WIDTH(INVERSE), .CYCLES(softmax::WEIGHT_LATENCY)) i_inverse (
        .clk_i, .data_i(note[INVERSE-1:0]), .data_o(final_inverse)
    );
  end else begin : gen_once
    assign {rise, write, to_hold, to_note} = {6'd0, weighed[1], weights, inverse};
    assign {final_weights, final_inverse} = {held, note};
  end

  softmax_buffer #(
      .WIDTH    (LANES * HELD),
      .NOTE_BITS(NOTE),
      .BEATS    (softmax::SUM_BEATS),
      .ROWS     (softmax::SUM_ROWS),
      .STYLE    (softmax::SUM_MEMORY)
  ) i_buffer (
      .clk_i,
      .rst_ni,
      .room_o   (sum_room),
      .reserve_i(reserve),
      .write_i  (write),
      .data_i   (to_hold),
      .noted_i  (summed),
      .note_i   (to_note),
      .valid_o  (waiting),
      .last_o   (ends_row),
      .read_i   (reads),
      .data_o   (held),
      .note_o   (note)
  );

  logic [LANES*OUT-1:0] probabilities;

  assign reads = waiting && out_room;

  for (genvar i = 0; i < LANES; i++) begin : gen_probability
    softmax_probability i_probability (
        .clk_i, .weight_i(final_weights[i*WEIGHT+:WEIGHT]), .inverse_i(final_inverse),
        .result_o(probabilities[i*OUT+:OUT])
    );
  end
  dse_delay #(.WIDTH(1), .CYCLES(softmax::OUT_WAIT)) i_last (
      .clk_i, .data_i(ends_row), .data_o(late_last)
  );

  dse_credit_fifo #(
      .WIDTH  (LANES * OUT + 1),
      .LATENCY(softmax::OUT_WAIT)
  ) i_out (
      .clk_i,
      .rst_ni,
      .room_o   (out_room),
      .reserve_i(reads),
      .data_i   ({probabilities, late_last}),
      .valid_o,
      .ready_i,
      .data_o   ({data_o, last_o})
  );
endmodule
