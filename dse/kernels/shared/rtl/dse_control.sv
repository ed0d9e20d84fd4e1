// AXI4-Lite registers, laid out as Vitis lays out an ap_ctrl_hs kernel's, with a status register
// and a cycle counter after the arguments.
module dse_control #(
    parameter int                  WORDS    = 1,  // of arguments
    parameter logic [WORDS*12-1:0] OFFSETS  = 12'h010,
    parameter logic [WORDS*32-1:0] DEFAULTS = '0
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    output logic [WORDS*32-1:0] arguments_o,
    output logic                start_o,
    input  logic                done_i,
    input  logic [         2:0] errors_i,  // pulses; the status register keeps them until a start
    output logic                interrupt_o,
    // AXI4-Lite
    input  logic                s_axi_control_awvalid,
    output logic                s_axi_control_awready,
    input  logic [        11:0] s_axi_control_awaddr,
    input  logic                s_axi_control_wvalid,
    output logic                s_axi_control_wready,
    input  logic [        31:0] s_axi_control_wdata,
    input  logic [         3:0] s_axi_control_wstrb,
    output logic                s_axi_control_bvalid,
    input  logic                s_axi_control_bready,
    output logic [         1:0] s_axi_control_bresp,
    input  logic                s_axi_control_arvalid,
    output logic                s_axi_control_arready,
    input  logic [        11:0] s_axi_control_araddr,
    output logic                s_axi_control_rvalid,
    input  logic                s_axi_control_rready,
    output logic [        31:0] s_axi_control_rdata,
    output logic [         1:0] s_axi_control_rresp
);
  localparam logic [11:0] CTRL = 12'h000, GIE = 12'h004, IER = 12'h008, ISR = 12'h00c;
  localparam logic [11:0] STATUS = 12'h0f0, CYCLES = 12'h0f4;

  logic write_q, read_q, write_low_byte;
  logic [11:0] write_addr_q, read_addr_q;
  logic [31:0] read_data, cycles_q;
  logic start_q, busy_q, done_q, auto_restart_q, gie_q;
  logic [1:0] ier_q, isr_q;
  logic [2:0] status_q;
  logic [3:0] handshake;

  assign s_axi_control_awready = write_q;
  assign s_axi_control_wready  = write_q;
  assign s_axi_control_arready = read_q;
  assign s_axi_control_bresp   = 2'b00;
  assign s_axi_control_rresp   = 2'b00;

  always_ff @(posedge clk_i) begin
    write_q <= s_axi_control_awvalid && s_axi_control_wvalid && !write_q && !s_axi_control_bvalid;
    read_q <= s_axi_control_arvalid && !read_q && !s_axi_control_rvalid;
    write_addr_q <= s_axi_control_awaddr & ~12'h3;
    read_addr_q <= s_axi_control_araddr & ~12'h3;
    s_axi_control_bvalid <= write_q || (s_axi_control_bvalid && !s_axi_control_bready);
    s_axi_control_rvalid <= read_q || (s_axi_control_rvalid && !s_axi_control_rready);
    if (read_q) s_axi_control_rdata <= read_data;
    if (!rst_ni) {write_q, read_q, s_axi_control_bvalid, s_axi_control_rvalid} <= '0;
  end

  assign handshake = {done_q, !start_q, done_q, start_q};  // ap_ready, idle, done, start

  always_comb begin
    case (read_addr_q)
      CTRL: read_data = 32'({interrupt_o, 1'b0, auto_restart_q, 3'b0, handshake});
      GIE: read_data = 32'(gie_q);
      IER: read_data = 32'(ier_q);
      ISR: read_data = 32'(isr_q);
      STATUS: read_data = 32'(status_q);
      CYCLES: read_data = cycles_q;
      default: read_data = '0;
    endcase
    for (int i = 0; i < WORDS; i++)
      read_data |= read_addr_q == OFFSETS[12*i+:12] ? arguments_o[32*i+:32] : '0;
  end

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < WORDS; i++)
      for (int j = 0; j < 4; j++)
        if (write_q && write_addr_q == OFFSETS[12*i+:12] && s_axi_control_wstrb[j])
          arguments_o[32*i+8*j+:8] <= s_axi_control_wdata[8*j+:8];
    if (!rst_ni) arguments_o <= DEFAULTS;
  end

  assign write_low_byte = write_q && s_axi_control_wstrb[0];
  assign interrupt_o    = gie_q && isr_q != '0;

  always_ff @(posedge clk_i) begin
    start_o  <= 1'b0;
    status_q <= status_q | errors_i;
    if (busy_q && !done_i) cycles_q <= cycles_q + 1'b1;
    if (start_q && !busy_q) begin
      start_o  <= 1'b1;
      busy_q   <= 1'b1;
      status_q <= '0;
      cycles_q <= 32'd1;
    end
    if (read_q && read_addr_q == CTRL) done_q <= 1'b0;
    if (write_low_byte && write_addr_q == GIE) gie_q <= s_axi_control_wdata[0];
    if (write_low_byte && write_addr_q == IER) ier_q <= s_axi_control_wdata[1:0];
    if (write_low_byte && write_addr_q == ISR) isr_q <= isr_q ^ s_axi_control_wdata[1:0];
    if (done_i) begin
      start_q <= auto_restart_q;
      busy_q  <= 1'b0;
      done_q  <= 1'b1;
      isr_q   <= isr_q | ier_q;
    end
    if (write_low_byte && write_addr_q == CTRL) begin
      auto_restart_q <= s_axi_control_wdata[7];
      // An unread ap_done of the last run must not pass for this run's.
      if (s_axi_control_wdata[0] && !start_q) {start_q, done_q} <= 2'b10;
    end
    if (!rst_ni) begin
      {start_o, start_q, busy_q, done_q, auto_restart_q, gie_q} <= '0;
      {ier_q, isr_q, status_q, cycles_q} <= '0;
    end
  end
endmodule
