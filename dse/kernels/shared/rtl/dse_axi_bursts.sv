// Splits spans of bytes into AXI4 INCR bursts, one a cycle. Cutting at aligned pages keeps every
// burst within 256 beats and off 4 KB boundaries. A span reaches the output after two cycles.
module dse_axi_bursts #(
    parameter int ADDR_BITS = 32,
    parameter int BUS_BYTES = 16,
    parameter int SIZE_BITS = 12,
    parameter int TAG_BITS  = 1
) (
    input  logic                         clk_i,
    input  logic                         rst_ni,
    input  logic                         valid_i,
    output logic                         ready_o,
    input  logic [        ADDR_BITS-1:0] addr_i,
    input  logic [        SIZE_BITS-1:0] bytes_i,
    input  logic [         TAG_BITS-1:0] tag_i,
    output logic                         valid_o,
    input  logic                         ready_i,
    output logic [        ADDR_BITS-1:0] addr_o,
    output logic [                  7:0] len_o,
    output logic                         last_o,        // the span's last burst
    output logic [$clog2(BUS_BYTES)-1:0] first_byte_o,  // within the span's first word
    output logic [$clog2(BUS_BYTES)-1:0] last_byte_o,   // within its last word
    output logic [         TAG_BITS-1:0] tag_o
);
  localparam int BYTE_BITS = $clog2(BUS_BYTES);
  localparam int PAGE_BITS = BYTE_BITS + 8 < 12 ? BYTE_BITS + 8 : 12;
  localparam int WORD_BITS = PAGE_BITS - BYTE_BITS;
  localparam int END_BITS = (SIZE_BITS > PAGE_BITS ? SIZE_BITS : PAGE_BITS) + 1;

  logic span_valid, span_ready;
  logic [ADDR_BITS-1:0] addr;
  logic [SIZE_BITS-1:0] extent;
  logic [TAG_BITS-1:0] tag;

  dse_fifo #(
      .WIDTH(ADDR_BITS + SIZE_BITS + TAG_BITS),
      .DEPTH(2)
  ) i_spans (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o,
      .data_i ({addr_i, bytes_i - 1'b1, tag_i}),
      .valid_o(span_valid),
      .ready_i(span_ready),
      .data_o ({addr, extent, tag})
  );

  logic [ADDR_BITS-PAGE_BITS-1:0] page_q;
  logic [END_BITS-PAGE_BITS-1:0] more_pages_q;
  logic [WORD_BITS-1:0] word_q, last_word_q, len;

  assign last_o     = more_pages_q == '0;
  assign len        = last_o ? last_word_q - word_q : ~word_q;
  assign len_o      = 8'(len);
  assign addr_o     = {page_q, word_q, BYTE_BITS'(0)};
  assign span_ready = !valid_o || (ready_i && last_o);

  always_ff @(posedge clk_i) begin
    if (span_ready) begin
      valid_o <= span_valid;
      tag_o <= tag;
      {page_q, word_q, first_byte_o} <= addr;
      {more_pages_q, last_word_q, last_byte_o} <=
          END_BITS'(addr[PAGE_BITS-1:0]) + END_BITS'(extent);
    end else if (ready_i) begin
      page_q       <= page_q + 1'b1;
      word_q       <= '0;
      more_pages_q <= more_pages_q - 1'b1;
    end
    if (!rst_ni) valid_o <= 1'b0;
  end
endmodule
