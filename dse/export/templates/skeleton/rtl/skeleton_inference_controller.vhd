-- Runs one frame each time that network_enable rises. Addresses count from each buffer's start.
library ieee;
use ieee.std_logic_1164.all;

entity skeleton_inference_controller is
  generic (
    DATA_IN_WIDTH  : integer;
    DATA_IN_DEPTH  : integer;
    DATA_OUT_WIDTH : integer;
    DATA_OUT_DEPTH : integer
  );
  port (
    clk               : in  std_logic;
    rst               : in  std_logic;
    network_enable    : in  std_logic;
    input_wr_enable   : in  std_logic;
    input_wr_address  : in  std_logic_vector(15 downto 0);
    input_wr_data     : in  std_logic_vector(7 downto 0);
    output_rd_enable  : in  std_logic;
    output_rd_address : in  std_logic_vector(15 downto 0);
    output_rd_data    : out std_logic_vector(7 downto 0);
    done              : out std_logic := '0'
  );
end entity;

architecture rtl of skeleton_inference_controller is
  signal running                             : std_logic := '0';
  signal served                              : std_logic := '0';  -- this enable has had its run
  signal start, valid, ready, sent, captured : std_logic;
  signal sample                              : std_logic_vector(DATA_IN_WIDTH - 1 downto 0);
begin
  ingress : entity work.skeleton_frame_ingress
    generic map (WIDTH => DATA_IN_WIDTH, DEPTH => DATA_IN_DEPTH)
    port map (
      clk => clk, rst => rst,
      wr_enable => input_wr_enable, wr_address => input_wr_address, wr_data => input_wr_data,
      start => start, valid => valid, ready => ready, sample => sample, sent => sent
    );

  runner : entity work.skeleton_network_runner
    generic map (IN_WIDTH => DATA_IN_WIDTH, OUT_WIDTH => DATA_OUT_WIDTH, OUT_DEPTH => DATA_OUT_DEPTH)
    port map (
      clk => clk, rst => rst,
      start => start, valid => valid, ready => ready, sample => sample, captured => captured,
      rd_enable => output_rd_enable, rd_address => output_rd_address, rd_data => output_rd_data
    );

  start <= network_enable and not (served or running);

  process (clk)
  begin
    if rising_edge(clk) then
      served <= network_enable and (served or start);
      if rst = '1' then
        running <= '0';
        served  <= '0';
        done    <= '0';
      elsif start = '1' then
        running <= '1';
        done    <= '0';
      elsif running = '1' and sent = '1' and captured = '1' then
        running <= '0';
        done    <= '1';
      end if;
    end if;
  end process;
end architecture;
